"""One project for a module's talks with the Assembly Agent."""

import pytest

from tests.support.agents import Office
from tests.support.api_server import ApiServer
from tests.support.model_server import KEY_VARIABLE, ModelServer, call, calls, says
from tests.support.playbooks import furnish
from weirkeep.app.assembly.assembling import Wish, suggest


class Workshop(Office):
    def ask(self, request, who="ann", **wish):
        return suggest(self.project, self.user(who), Wish(request, **wish))

    def script(self, *replies):
        """From now on there is a model, which gives these replies."""
        self.model.replies[:], self.model.requests[:] = replies, []
        self.configure(f"model: {{name: scripted, base_url: '{self.model.url}', api_key_env: {KEY_VARIABLE}}}\n")


def proposes(text, *connectors):
    return calls(call("propose", yaml=text, connectors=list(connectors)))


def done(message="Done.", *recommended):
    return says({"message": message, "recommended": list(recommended)})


@pytest.fixture(scope="module")
def workshop_of_module(tmp_path_factory):
    with ApiServer() as source, ModelServer() as model:
        found = Workshop(**vars(furnish(tmp_path_factory.mktemp("workshop"), source)))
        found.orders[:] = [each | {"firm": {"name": f"Firm {each['id']}"}} for each in found.orders]
        found.model = model
        with found.project:
            yield found


@pytest.fixture
def workshop(workshop_of_module):
    """With no model, and no call on record."""
    workshop_of_module.configure("")
    workshop_of_module.api.requests.clear()
    return workshop_of_module
