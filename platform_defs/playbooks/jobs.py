"""A playbook as a job, with an op for each step."""

import json
from collections.abc import Iterator, Mapping
from itertools import pairwise

import dagster as dg

from assets.markdown import escaped
from platform_defs.playbooks import tags
from platform_defs.playbooks.stepping import take_step
from resources.project import ProjectResource
from resources.webserver import WebserverResource
from weirkeep.agents.playbooks.inputs import Input
from weirkeep.agents.playbooks.plan import Plan, PlannedStep
from weirkeep.core.dagster_keys import dagster_names

LOCATION = "playbooks"
# Each step has a time limit of its own, and Dagster's would cancel the execution.
_UNLIMITED = {"dagster/max_runtime": "0"}


def playbook_job(plan: Plan, name: str, op_names: Mapping[str, str]) -> dg.JobDefinition:
    """`op_names` are by step, and unique in the location. The graph shows the steps' own names."""
    shown = dagster_names(step.name for step in plan.steps)
    ops = [_step_op(plan, step, op_names[step.name]) for step in plan.steps]
    nodes = [dg.NodeInvocation(op.name, shown[step.name]) for op, step in zip(ops, plan.steps, strict=True)]
    after = {second: {"after": dg.DependencyDefinition(str(first.alias))} for first, second in pairwise(nodes)}
    graph = dg.GraphDefinition(name, node_defs=ops, dependencies={nodes[0]: {}, **after})
    inputs = dg.Field({each.name: _field(each) for each in plan.inputs}, description="The playbook's inputs.")
    return graph.to_job(
        description=escaped(plan.description or plan.name),
        # The first op reads the inputs from the run itself, so that a default can still count from the day.
        config=dg.ConfigMapping(lambda _: {}, {"inputs": inputs} if plan.inputs else {}),
        tags={tags.PLAYBOOK: plan.id, **_UNLIMITED},
    )


def _step_op(plan: Plan, step: PlannedStep, name: str) -> dg.OpDefinition:
    does = escaped(step.description or ("" if step.action else "Waits for a decision in the inbox."))
    # As code, since the graph shows a description's backslashes.
    condition = step.condition and f"Only if `{' '.join(step.condition.replace('`', ' ').split())}`."

    @dg.op(
        name=name,
        description=" ".join(filter(None, (does, condition))) or None,
        ins={} if step is plan.steps[0] else {"after": dg.In(dg.Nothing)},
        out=dg.Out(dg.Nothing, is_required=False),
        tags={tags.STEP: step.name, "dagster/compute_kind": step.action or "approval"},
    )
    def take(context: dg.OpExecutionContext, project: ProjectResource) -> Iterator[dg.Output[None]]:
        with project.open() as opened:
            yield from take_step(context, opened, plan.id, step.name, is_last=step is plan.steps[-1])

    return take


def _field(declared: Input) -> dg.Field:
    """None is required, since a run that carries on with an execution has no inputs. Weirkeep checks the types."""
    default = "Needed." if declared.is_needed else f"By default {json.dumps(declared.default, ensure_ascii=False)}."
    choices = f"One of {', '.join(map(str, declared.enum))}." if declared.enum else ""
    about = f"{declared.description.rstrip('.') or 'Any'} ({declared.type})."
    description = " ".join(filter(None, (about, default, choices)))
    # The Launchpad opens with the defaults, and what is left blank counts as not given.
    return dg.Field(dg.Any, default_value="", description=description)


@dg.op(out=dg.Out(dg.Nothing, is_required=False))
def remaining_steps(context: dg.OpExecutionContext, project: ProjectResource) -> Iterator[dg.Output[None]]:
    with project.open() as opened:
        yield from take_step(context, opened, None, None, is_last=True)


@dg.job(description="Finish an execution whose playbook has been removed, or is broken now.", tags=_UNLIMITED)
def finish_execution() -> None:
    remaining_steps()


@dg.op
def reload_location(project: ProjectResource, webserver: WebserverResource) -> None:
    with project.open() as opened:
        webserver.reload(LOCATION, opened.settings.dagster.url)


@dg.job(description="Make new and changed playbooks live, without a restart.", tags={"dagster/priority": "1"})
def reload_playbooks() -> None:
    reload_location()
