"""Surnames that are common in the world, for when there are too few records to count."""

COMMON_SURNAMES = frozenset(
    """adams ahmed ali allen alvarez anderson andersen bailey baker bell bennett bernard brooks brown butler campbell
    carter castillo chan chavez chen choi clark clarke cohen collins cook cooper costa cox cruz das davies davis devi
    diaz doe dubois edwards evans fernandez ferrari ferreira fischer fisher flores foster garcia gomez gonzalez gray
    green gupta gutierrez hall hansen harris hassan hernandez hill howard huang hughes hussain ivanov jackson james
    jansen jensen jimenez johansson johnson jones kaur kelly khan kim king kowalski kumar le lee lewis li lim lin liu
    long lopez martin martinez mendoza meyer miller mitchell mohamed mohammed moore morales morgan morris muller murphy
    myers nelson nguyen nielsen novak obrien oliveira ortiz park parker patel pereira perez perry peterson phillips
    powell price ramirez ramos reed reyes richardson rivera roberts robinson rodriguez rogers ross rossi ruiz russell
    ryan sanchez sanders santos sato schmidt schneider scott shah sharma silva singh smith stewart sullivan suzuki
    takahashi tan tanaka taylor thomas thompson torres tran turner walker walsh wang ward watson weber white williams
    wilson wong wood wright wu xu yang yilmaz young zhang zhao zhou""".split()  # noqa: SIM905
)
