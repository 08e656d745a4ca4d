"""Writes a step's data to each of its destinations. One that fails does not stop the others."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from weirkeep.agents.outputs import destinations as to
from weirkeep.agents.outputs.blocks import Content, as_records, is_chart, is_report, summary_of
from weirkeep.agents.transforms import apply_operations
from weirkeep.agents.values import Record, records_in
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.saving import Delivery, Routed, Routing
from weirkeep.app.outputs.shelves import OutputFile, digest_of
from weirkeep.app.outputs.tables import save_tables
from weirkeep.core.errors import InvalidInputError, UnavailableError, WeirkeepError
from weirkeep.core.records import new_id
from weirkeep.core.wording import counted, one_line
from weirkeep.store.interruptions import raise_interruption


def route(step: StepContext, asked: Routing) -> Routed:
    targets = list(asked.destinations)
    if asked.auto_enrich_graph and not any(isinstance(each, to.Graph) for each in targets):
        targets.append(to.Graph(type="knowledge_graph"))
    key = step.key or new_id("write")
    router, failures = _Router(step, asked), list[tuple[str, WeirkeepError]]()
    deliveries = [Delivery(type=each.type, status="skipped") for each in targets]
    # These two tell of what the others wrote.
    for position, each in sorted(enumerate(targets), key=lambda pair: isinstance(pair[1], to.Chat | to.Notification)):
        if not each.condition or (isinstance(each, to.Graph) and not each.auto_enrich_graph):
            continue
        step.checkpoint()
        try:
            deliveries[position] = router.deliver(each, f"{key}/{position}")
        except Exception as error:
            raise_interruption(error)
            # A step that was cancelled stops here.
            step.checkpoint()
            failures.append((f"Destination {position + 1} ({each.type})", _explained(error)))
    if failures:
        kind = UnavailableError if all(isinstance(e, UnavailableError) for _, e in failures) else InvalidInputError
        done = sum(each.status == "written" for each in deliveries)
        rest = f"{counted(done, 'other destination')} succeeded, and a retry repeats none." if done else ""
        raise kind(" ".join(f"{name}: {error}" for name, error in failures), rest)
    return Routed(reply="\n\n".join(router.replies) or None, destinations=deliveries)


def _explained(error: Exception) -> WeirkeepError:
    if isinstance(error, WeirkeepError):
        return error
    if isinstance(error, OSError):
        return InvalidInputError(f"{error.strerror}.", "Check the name and its folder.")
    return WeirkeepError(
        f"Unexpected {type(error).__name__}: {one_line(str(error), 200)}.", "This is a bug in Weirkeep."
    )


@dataclass
class _Router:
    step: StepContext
    asked: Routing
    files: list[OutputFile] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)

    def deliver(self, target: to.Destination, key: str) -> Delivery:
        step, asked, done = self.step, self.asked, Delivery(type=target.type, status="written")
        match target:
            case to.Table() | to.Database():
                step, tables = self._tables(target)
                written = save_tables(step, key, tables, target, distinct=asked.deduplication)
                done.tables, done.rows_inserted = [each.name for each in written], sum(e.inserted for e in written)
            case to.Document() | to.Folder() | to.Export() | to.Append():
                self.files.append(file := self._file(target, key))
                done.document_id, done.path, done.link = file.id, file.path, file.download_path
            case to.Chat():
                from weirkeep.app.outputs.replying import reply_of

                self.replies.append(reply_of(step, self._content(target), target, self.files))
            case to.Notification():
                self._notify(target, key)
            case to.Graph():
                from weirkeep.app.knowledge.enriching import enrich_graph

                content = self._content(target)
                # A report stands for all that was fetched, and so for its sections too.
                parts = [content.data] if is_report(content.data) else [data for _, data in content.parts]
                is_narrowed = target.transforms or "data" in target.model_fields_set
                if asked.auto_enrich_graph and not is_narrowed and not is_report(content.data):
                    enrich_graph(step, None, target.entity_types, target.relationship_types)
                for data in filter(None, parts):
                    enrich_graph(step, data, target.entity_types, target.relationship_types)
        return done

    def _file(self, target: to.Document | to.Folder | to.Export | to.Append, key: str) -> OutputFile:
        from weirkeep.app.outputs.file_destinations import append_entry, format_for, write_file

        default, distinct = self.asked.default_format, self.asked.deduplication
        if profile := self.step.agent and self.step.agent.profile:
            default = default or profile.output_config.default_format
            if isinstance(target, to.Document) and not target.folder_id:
                target = target.model_copy(update={"folder_id": profile.knowledge_config.write_collection or ""})
        if isinstance(target, to.Append):
            return append_entry(self.step, key, target, self._content(target), default, distinct=distinct)
        form, content = format_for(target, default), self._content(target)
        if form in ("csv", "xlsx") and not target.transforms:
            content = content._replace(data=self._records(target)[1])
        return write_file(self.step, key, target, content, form, distinct=distinct)

    def _notify(self, target: to.Notification, key: str) -> None:
        from weirkeep.app.outputs.notifying import notify

        step, content = self.step, self._content(target)
        title, message = target.title or content.title, target.message or "\n".join(summary_of(content))
        if self.asked.deduplication:
            key = digest_of(repr((step.owner, step.playbook, title, message, content.data)))
        if not step.dry_run:
            link = f"/executions/{step.execution_id}" if step.execution_id else None
            with step.project.store.write() as transaction:
                notify(step.project, transaction, key, title, message, owner=step.owner, link_path=link)
        step.note(f"{'Would notify' if step.dry_run else 'Notified'}: {one_line(message, 200)}")

    def _content(self, target: to.Destination) -> Content:
        title = self.asked.title or self.step.title or self.step.playbook or "Result"
        if target.transforms:
            return Content(title, self._records(target)[1])
        if "data" in target.model_fields_set:
            return Content(title, target.data)
        return Content(title, self.asked.data, [(each.title, each.data) for each in self.asked.sections])

    def _records(self, target: to.Destination, wanted: Collection[str] = ()) -> tuple[StepContext, list[Record]]:
        """With the step as it would be had it been given them. A report has none, so those before it are taken."""
        step, is_own = self.step, "data" in target.model_fields_set
        data = target.data if is_own else self.asked.data
        found = records_in(data)
        if not found and not is_own and (is_report(data) or is_chart(data)):
            for each in reversed(step.earlier()):
                records = None if is_report(each.output) else records_in(each.output)
                if records is not None and (not wanted or not records or set(wanted) & set(as_records(records)[0])):
                    step.note(f"The {target.type} takes the records of the step {each.step}.")
                    step, found = replace(step, origins=each.origins), records
                    break
        records = as_records(found if found is not None else [] if data is None else [data])
        return step, apply_operations(records, target.transforms, step.timezone, step.checkpoint)

    def _tables(self, target: to.Table | to.Database) -> tuple[StepContext, dict[str, list[Record]]]:
        if isinstance(target, to.Database) and not target.table_name:
            is_own = "data" in target.model_fields_set
            sections = {} if is_own else {_table_name(each.title): each.data for each in self.asked.sections}
            whole: Any = sections or (target.data if is_own else self.asked.data)
            is_several = isinstance(whole, dict) and not is_report(whole) and not {"results", "rows"} & whole.keys()
            lists = {name: records_in(data) for name, data in whole.items()} if is_several else {}
            tables = {name: as_records(found) for name, found in lists.items() if found is not None}
            if tables:
                return self.step, {
                    name: apply_operations(records, target.transforms, self.step.timezone, self.step.checkpoint)
                    for name, records in tables.items()
                }
        step, records = self._records(target, target.schema_mapping)
        return step, {target.table_name or _table_name(step.playbook or "results"): records}


def _table_name(text: str) -> str:
    return re.sub(r"\W+", "_", text).strip("_").lower()
