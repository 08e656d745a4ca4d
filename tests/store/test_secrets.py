import pytest
from cryptography.fernet import Fernet

from weirkeep.core.errors import InvalidInputError
from weirkeep.store.secrets import Vault


def test_the_key_is_made_once_and_only_its_owner_reads_it(tmp_path):
    sealed = Vault(tmp_path / "key").encrypt("pässword")
    assert Vault(tmp_path / "key").decrypt(sealed) == "pässword"
    assert [(path.name, path.stat().st_mode & 0o777) for path in tmp_path.iterdir()] == [("key", 0o600)]


def test_a_key_from_the_environment_needs_no_file(tmp_path):
    vault = Vault(tmp_path / "key", Fernet.generate_key().decode())
    assert vault.decrypt(vault.encrypt("secret")) == "secret"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("key", "cause"), [(None, "is missing"), ("short", "malformed"), ("A" * 43 + "=", "was not encrypted with")]
)
def test_a_lost_or_wrong_key_is_explained(tmp_path, key, cause):
    sealed = Vault(tmp_path / "key").encrypt("secret")
    with pytest.raises(InvalidInputError, match=cause):
        Vault(tmp_path / "other", key).decrypt(sealed)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_file_may_be_saved_on_windows(tmp_path, encoding):
    key = Fernet.generate_key().decode()
    (tmp_path / "secret.key").write_bytes(f"{key}\r\n".encode(encoding))
    assert Vault(tmp_path / "secret.key").keys() == [key]
