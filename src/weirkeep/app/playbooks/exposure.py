"""Follows private data, and what a model has made of it, from step to step."""

from weirkeep.agents.executions.exposure import Exposure
from weirkeep.agents.expressions import parse
from weirkeep.agents.playbooks.expanding import language_at, references_in, texts_in
from weirkeep.agents.playbooks.plan import ROUTE_OUTPUT, PlannedStep
from weirkeep.app.playbooks.progress import Stored


def exposure_of_inputs(stored: Stored, step: PlannedStep) -> Exposure:
    """The worst of all that it is given. A condition only decides whether it runs."""
    execution, scope = stored.execution, stored.variables_for(step)
    earlier = {
        each.name: stored.states[each.name].exposure for each in stored.before(step) if each.name in stored.states
    }
    texts = [*texts_in(step.arguments), *texts_in(step.for_each)]
    given = {each.name for place, text in texts for each in references_in(text, language_at(place))}
    names = given | (set(step.uses) - parse(step.condition or "true").names)
    found = [earlier.get(scope.step_called(name) or "", 0) for name in names]
    if names & execution.inputs.keys():
        found.append(execution.exposure)
    if step.action == "research_with_tools":
        # Without a query it reads every input. And no model goes to the web once one has read private data.
        found += [execution.exposure, *(each for each in earlier.values() if each == Exposure.CONFINED)]
    if step.action == ROUTE_OUTPUT:
        # A destination may take the records of any earlier step.
        found += earlier.values()
    return Exposure(max(found, default=0))
