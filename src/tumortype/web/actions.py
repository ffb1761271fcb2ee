"""Handle a submitted form."""

import shutil

from tumortype.commands.command_line import format_command_line
from tumortype.data import DEMO
from tumortype.data.models import MODEL_TITLES
from tumortype.errors import InputError
from tumortype.messages import Message
from tumortype.web import uploads
from tumortype.web.forms import MODEL_COPY_PATH, REQUEST_CLASSES, build_request
from tumortype.web.jobs import JobManager
from tumortype.web.models import import_model
from tumortype.web.state import Alert, DataSummary, FormValues
from tumortype.web.workspace import Run, RunKind, Workspace, link_or_copy

# Settings that describe particular samples. They end with those samples' files, unless they were typed for this run.
_SAMPLE_FIELDS = ("name", "description", "sample_name", "biopsy_site")
# The saved form lists here the `_SAMPLE_FIELDS` that came from a previous run or the demo, and are unedited.
_INHERITED_KEY = "inherited"
# The saved form has here the revision and the action of the submission that saved it.
_SUBMISSION_KEY = "submission"
_SERVER_KEYS = ("saved", "model_name", _INHERITED_KEY)


def submit_form(run: Run, form: FormValues, workspace: Workspace, jobs: JobManager) -> Run:
    """Save `form`, perform its `action`, and return the run to show next. Invalid input becomes that run's alert."""
    action, upload_error = form.pop("action", ["save"])[0], form.pop("upload_error", [""])[0]
    revision, saved_form = form.pop("revision", [run.revision])[0], run.read_form()
    form[_SUBMISSION_KEY] = [revision, action]
    if not upload_error and form == {
        name: values for name, values in saved_form.items() if name not in _SERVER_KEYS
    }:
        # A second click on the same button.
        return run
    inherited_names = [
        name for name in saved_form.get(_INHERITED_KEY, []) if form.get(name) == saved_form.get(name)
    ]
    form[_INHERITED_KEY] = inherited_names
    if not is_editable(run, jobs):
        # A form without a saved revision lists none of the run's files.
        new_run = copy_run(run, workspace) if revision else workspace.create_run(run.kind)
        new_run.save_form(form)
        new_run.write_state(Alert(str(Message("form_already_run"))))
        return new_run
    is_outdated = revision != run.revision
    run.save_form(form)
    run.delete_state(Alert)
    try:
        if upload_error:
            run.write_state(Alert(upload_error))
        elif is_outdated:
            raise InputError("form_outdated")
        else:
            _perform_action(run, action, workspace, jobs)
    except InputError as error:
        run.write_state(Alert(str(error)))
    return run


def is_editable(run: Run, jobs: JobManager) -> bool:
    return jobs.get_progress(run) is None and run.outcome is None


def copy_run(run: Run, workspace: Workspace) -> Run:
    """Return a new run with the files and settings of `run`."""
    new_run, form = workspace.create_run(run.kind), run.read_form()
    uploads.copy_uploads(run, new_run)
    new_run.save_form(form | {_INHERITED_KEY: list(_SAMPLE_FIELDS), _SUBMISSION_KEY: []})
    if data_summary := run.read_state(DataSummary):
        new_run.write_state(data_summary)
    return new_run


def prepare_upload(run: Run, field_name: str, names: list[str]) -> None:
    """Expect the files `names`, in place of the field's files that could not be read."""
    rejected_uploads = [
        upload for upload in uploads.list_uploads(run, [field_name]) if upload.status == "rejected"
    ]
    uploads.remove_uploads(run, rejected_uploads)
    uploads.expect_files(run, field_name, names)
    _invalidate_summary(run, field_name)


def get_current_summary(run: Run) -> DataSummary | None:
    """Return the run's data summary if it was read with the form's present settings."""
    data_summary = run.read_state(DataSummary)
    try:
        is_current = data_summary and data_summary.command == format_command_line(
            build_request(run, "inspect")
        )
    except InputError:
        return None
    return data_summary if is_current else None


def _perform_action(run: Run, action: str, workspace: Workspace, jobs: JobManager) -> None:
    match action.split(":", 1):
        case ["add", "new_model"]:
            _import_uploaded_model(run, workspace)
        case ["add", field_name]:
            _clear_inherited_fields(run, field_name)
        case ["remove", path]:
            field_name = path.partition("/")[0]
            matches = [
                upload for upload in uploads.list_uploads(run) if path in (upload.path, upload.field_name)
            ]
            uploads.remove_uploads(run, matches)
            _invalidate_summary(run, field_name)
            _clear_inherited_fields(run, field_name, "sample_name")
        case ["demo"]:
            _add_demo_files(run)
            _start_job(run, "inspect", workspace, jobs)
        case [command] if command in REQUEST_CLASSES:
            _start_job(run, command, workspace, jobs)


def _invalidate_summary(run: Run, field_name: str) -> None:
    if field_name.startswith(("data", "labels", "gene_map")):
        run.delete_state(DataSummary)


def _clear_inherited_fields(run: Run, changed_field: str, *other_names: str) -> None:
    """If the expression values changed, clear the inherited fields and `other_names`."""
    if changed_field == "data":
        form = run.read_form()
        cleared_names = {*form[_INHERITED_KEY], *other_names}
        run.save_form({name: values for name, values in form.items() if name not in cleared_names})


def _add_demo_files(run: Run) -> None:
    for field_name, name in (
        ("data", "leukemia_training.tsv.gz"),
        ("labels", "leukemia_training_samples.tsv"),
    ):
        with (DEMO / name).open("rb") as file:
            uploads.receive_file(run, field_name, name, file, (DEMO / name).stat().st_size)
    if not run.get_value("name"):
        run.save_form(
            run.read_form() | {"name": ["Leukemia (Chiaretti et al. 2004)"], _INHERITED_KEY: ["name"]}
        )


def _import_uploaded_model(run: Run, workspace: Workspace) -> None:
    model_uploads = uploads.list_uploads(run, ["new_model"])
    try:
        for upload in model_uploads:
            run.save_form(
                run.read_form() | {"model": [import_model(workspace, run.directory / upload.path).id]}
            )
    except InputError as error:
        raise InputError(error.code, **error.values | {"path": upload.name}) from error
    finally:
        uploads.remove_uploads(run, model_uploads)


def _start_job(run: Run, command: str, workspace: Workspace, jobs: JobManager) -> None:
    if command == "predict":
        _attach_model(run, workspace)
    requests = [build_request(run, command)]
    if run.kind == RunKind.STUDY and command != "inspect" and not get_current_summary(run):
        requests.insert(0, build_request(run, "inspect"))
    jobs.start_job(run, requests)


def _attach_model(run: Run, workspace: Workspace) -> None:
    """Store the chosen model's name in the form, and a workspace model's file in the run."""
    model_id, models = run.get_value("model"), {model.id: model for model in workspace.list_models()}
    shutil.rmtree(run.directory / MODEL_COPY_PATH.parent, ignore_errors=True)
    if model_id in models:
        link_or_copy(models[model_id].model_path, run.directory / MODEL_COPY_PATH)
    elif model_id not in MODEL_TITLES:
        raise InputError("form_without_model")
    model_name = models[model_id].name if model_id in models else MODEL_TITLES[model_id]
    run.save_form(run.read_form() | {"model_name": [model_name]})
