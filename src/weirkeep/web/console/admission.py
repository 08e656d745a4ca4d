"""Who may open a page or send its form. A route says so by the type of its visit."""

import hmac
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from weirkeep.core import limits
from weirkeep.core.actors import Access, require
from weirkeep.core.errors import ForbiddenError
from weirkeep.web.console.visit import Visit
from weirkeep.web.texts import check_address, check_texts


@dataclass(frozen=True)
class Admits:
    """The least role that a page takes, or None for the pages that sign in."""

    access: Access | None
    # How many files its form may have.
    files: int = 0

    async def __call__(self, request: Request) -> Visit:
        request.state.visit = visit = Visit(request)
        if self.access:
            require(visit.actor, self.access, "do this")
        check_address(request)
        if request.method == "POST":
            visit.form = await request.form(max_files=self.files, max_fields=limits.FORM_FIELDS, max_part_size=2**30)
            if not hmac.compare_digest(visit.text("_csrf").encode(errors="replace"), visit.csrf.encode()):
                raise ForbiddenError("The form has expired, or comes from another site.", "Reload its page.")
            check_texts(visit.form.multi_items())
        return visit


Anyone = Annotated[Visit, Depends(Admits(None))]
Viewer = Annotated[Visit, Depends(Admits(Access.VIEWER))]
Editor = Annotated[Visit, Depends(Admits(Access.EDITOR))]
Administrator = Annotated[Visit, Depends(Admits(Access.ADMINISTRATOR))]
