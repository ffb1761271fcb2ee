"""Forms and jobs through Flask's test client. Jobs run in the test's own process."""

import json
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.synthetic import make_cohort
from tumortype.cli.parsing import parse_arguments
from tumortype.messages import Interface, Message, use_interface
from tumortype.options.labels import LABELS
from tumortype.web.failures import Failure
from tumortype.web.jobs import JobManager
from tumortype.web.server import create_app
from tumortype.web.state import Alert, DataSummary, State
from tumortype.web.uploads import UPLOAD_FIELDS, list_uploads, mark_rejected
from tumortype.web.worker import execute_requests
from tumortype.web.workspace import Workspace

X, Y = make_cohort()
MATRIX = X.T.to_csv(sep="\t", index_label="gene")
FAST_METHOD = {"method": "dlda", "cv": "2"}


class InProcessJobManager(JobManager):
    def start_job(self, run, requests):
        def store_event(event):
            if isinstance(event, Failure):
                mark_rejected(run, event.rejected_paths)
                run.write_state(Alert(event.message))
            elif isinstance(event, State):
                run.write_state(event)

        with chdir(run.directory):
            execute_requests(requests, store_event)


class FormParser(HTMLParser):
    """Collects the values that a browser would submit, and the options of each menu."""

    def __init__(self, html):
        super().__init__()
        self.values, self.options, self._open_name = {}, {}, None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        is_submitted = attributes.get("type") not in ("checkbox", "radio") or "checked" in attributes
        if tag in ("select", "textarea"):
            self._open_name = attributes["name"]
        elif tag == "option":
            self.options.setdefault(self._open_name, []).append(attributes["value"])
            if "selected" in attributes:
                self.values[self._open_name] = [attributes["value"]]
        elif tag == "input" and "name" in attributes and is_submitted:
            self.values.setdefault(attributes["name"], []).append(attributes.get("value", "on"))

    def handle_data(self, data):
        if self.lasttag == "textarea" and data.strip():
            self.values.setdefault(self._open_name, [data])


class Tab:
    """A browser tab that submits the form that it last loaded."""

    def __init__(self, client, url):
        self.client = client
        self.load(client.get(url, follow_redirects=True))

    def load(self, response):
        assert response.status_code == 200
        self.url, self.html, self.form = response.request.path, response.text, FormParser(response.text)
        self.run = self.client.application.extensions["workspace"].find_run(self.url.rpartition("/")[2])

    def submit(self, action, **fields):
        self.load(
            self.client.post(
                self.url, data=self.form.values | fields | {"action": action}, follow_redirects=True
            )
        )
        return self

    def add_files(self, field_name, files, sent_count=None):
        url = f"{self.url}/files/{field_name}"
        responses = [self.client.post(url, json=list(files))]
        for name, content in list(files.items())[:sent_count]:
            responses.append(self.client.put(url, query_string={"name": name}, data=content))
        error = next((response.json["message"] for response in responses if response.status_code != 200), "")
        return self.submit(f"add:{field_name}", upload_error=error)

    def repeat_run(self, **fields):
        self.load(self.client.post(f"{self.url}/again", data=fields, follow_redirects=True))
        return self

    def read_result(self):
        assert self.run.outcome, self.run.read_state(Alert)
        return json.loads((self.run.directory / "results" / "result.json").read_bytes())

    def read_predictions(self):
        assert self.run.outcome, self.run.read_state(Alert)
        return pd.read_csv(self.run.directory / "results" / "predictions.tsv", sep="\t", index_col=0)

    def get_alert(self):
        return (alert := self.run.read_state(Alert)) and alert.message


@pytest.fixture
def client(tmp_path):
    client = create_app(Workspace.open(tmp_path / "workspace"), InProcessJobManager(), "token").test_client()
    client.environ_base["HTTP_ORIGIN"] = "http://localhost"
    client.get("/?token=token")
    with use_interface(Interface.PAGE):
        yield client


@pytest.fixture
def calls_tab(client, count_model):
    return Tab(client, "/new/calls").add_files("new_model", {"lung.ttm": count_model.to_bytes()})


@pytest.fixture
def study_tab(client):
    sheet = pd.DataFrame(
        {"class": Y, "grade": np.resize(["low", "low", "high", "mixed", "low", "high"], len(Y))}
    )
    tab = Tab(client, "/new/study").add_files("data", {"values.tsv": MATRIX})
    return tab.add_files("labels", {"sheet.csv": sheet.to_csv(index_label="sample")}).submit("inspect")


@pytest.fixture
def sample_files(counts):
    rows = [row.astype(int) for _, row in counts.new[:3].iterrows()]
    return [row.to_csv(sep="\t", header=False) for row in rows]


def test_generic_file_name_is_not_replaced_by_the_upload_directory(calls_tab, counts):
    rows = counts.new.iloc[0].astype(int)
    summary = "".join(
        f"{name}\t1\t1\t1\n" for name in ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
    )
    content = summary + "".join(
        f"{gene}\t{count}\t{count // 2}\t{count - count // 2}\n" for gene, count in rows.items()
    )
    (sample,) = (
        calls_tab.add_files("data", {"ReadsPerGene.out.tab": content})
        .submit("predict")
        .read_predictions()
        .index
    )
    assert sample.startswith("ReadsPerGene")


@pytest.mark.parametrize("removes_first_file", [True, False])
def test_names_end_with_their_data(calls_tab, sample_files, removes_first_file):
    calls_tab.add_files("data", {"P1.txt": sample_files[0]}).submit("predict", name="Ann", sample_name="Ann")
    assert calls_tab.repeat_run().run.name == "Ann"
    if removes_first_file:
        calls_tab.submit("remove:data/P1.txt")
    calls_tab.add_files("data", {"P2.txt": sample_files[1]}).submit("predict")
    assert calls_tab.run.name == ("P2.txt" if removes_first_file else "P1.txt and 1 more")
    assert list(calls_tab.read_predictions().index) == (["P2"] if removes_first_file else ["P1", "P2"])


def test_typed_name_is_kept_when_files_are_added(calls_tab, sample_files):
    calls_tab.submit("save", name="Week 2")
    for index, content in enumerate(sample_files):
        calls_tab.add_files("data", {f"P{index}.txt": content})
    assert calls_tab.run.name == "Week 2"


def test_demo_name_ends_with_the_demo_data(client):
    tab = Tab(client, "/new/study").submit("demo", max_genes="20")
    assert (tab.run.name, tab.run.get_value("max_genes")) == ("Leukemia (Chiaretti et al. 2004)", "20")
    assert tab.submit("remove:data").add_files("data", {"colon.tsv": MATRIX}).run.name == "colon.tsv"


def test_downloads_are_named_after_the_run(study_tab):
    study_tab.submit("train", name="Lung/2", **FAST_METHOD)
    expected_names = {"/model.ttm": "Lung_2.ttm", "/genes.tsv": '"Lung_2 genes.tsv"', ".zip": "Lung_2.zip"}
    for suffix, expected_name in expected_names.items():
        with study_tab.client.get(f"{study_tab.url}/results{suffix}") as response:
            assert response.headers["Content-Disposition"] == f"attachment; filename={expected_name}"


def test_class_settings_survive_a_change_of_the_class_column(study_tab):
    fields = {"label_column": "grade", "drop": "mixed", "positive": "low", "specificity": "0.8"}
    study_tab.submit("evaluate", **fields, **FAST_METHOD)
    assert set(study_tab.read_predictions()["label"]) == {"low", "high"}
    assert "--positive low" in study_tab.read_result()["command"]
    assert [name for name, _ in study_tab.run.read_state(DataSummary).classes] == ["high", "low"]


def test_outdated_summary_is_not_shown(study_tab):
    assert "class00 (" in dict(study_tab.run.read_state(DataSummary).lines)["Labels"]
    assert "<dt>Classes</dt>" in study_tab.html
    assert "<dt>Classes</dt>" not in study_tab.submit("save", label_column="grade").html


def test_evaluation_uses_the_future_assay_and_names_unused_settings(study_tab):
    study_tab.add_files("genes_from", {"assay.tsv": X.iloc[:3, -12:].T.to_csv(sep="\t", index_label="gene")})
    study_tab.submit("evaluate", description="For triage", **FAST_METHOD)
    genes = pd.read_csv(study_tab.run.directory / "results" / "genes.tsv", sep="\t", index_col=0).index
    assert set(genes) == set(X.columns[-12:])
    assert f": {LABELS['description'].text}." in study_tab.html


@pytest.mark.parametrize("upload_fields", [[], ["data"], ["data", "data2"]])
@pytest.mark.parametrize("kind", ["classify", "calls", "study"])
def test_every_saved_setting_is_rendered_again(client, kind, upload_fields):
    templates = Path(client.application.root_path, "templates")
    source = (templates / f"{kind}.html").read_text(
        "utf-8"
    ) + '"measure" "genes_in" "decimal" "worksheet" "scale"'
    fields = {name: ["x"] for name in LABELS if f'"{name}"' in source and name not in UPLOAD_FIELDS}
    tab = Tab(client, f"/new/{kind}").submit("save", **fields)
    for field_name in upload_fields:
        tab.add_files(field_name, {"values.tsv": MATRIX})
    assert [name for name in fields if not any(tab.form.values.get(name, []))] == []


@pytest.fixture
def cohorts_tab(client):
    """Two cohorts with equal file names. The first has its classes in the matrix, and only the second has a sheet."""
    other_values, other_labels = make_cohort(seed=1)
    other_values.index = other_labels.index = "other_" + other_values.index
    sheet = pd.DataFrame({"diagnosis": other_labels, "arm": np.resize(["a", "b"], len(other_labels))})
    tab = Tab(client, "/new/study")
    tab.add_files("data", {"expression.tsv": X.assign(subtype=Y).to_csv(sep="\t", index_label="sample")})
    tab.add_files("data2", {"expression.tsv": other_values.T.to_csv(sep="\t", index_label="gene")})
    return tab.add_files("labels2", {"sheet.csv": sheet.to_csv(index_label="sample")})


def test_each_cohort_has_its_own_name_sheet_and_class_column(cohorts_tab):
    cohorts_tab.submit("inspect", cohort_name2="Oslo", cohort_label_column2="absent")
    assert cohorts_tab.get_alert().startswith("Cohort 'Oslo': ")
    options = cohorts_tab.form.options
    assert (options["cohort_label_column"], options["cohort_label_column2"]) == (
        ["", "subtype"],
        ["", "sample", "diagnosis", "arm", "absent"],
    )
    assert "arm" not in options.get("batch_column", [])
    cohorts_tab.submit("evaluate", cohort_label_column2="diagnosis")
    request = parse_arguments(shlex.split(cohorts_tab.read_result()["command"])[1:]).request
    assert request.cohorts.cohort_name == ("Cohort 1", "Oslo")
    assert cohorts_tab.read_predictions().index.nunique() == 2 * len(X)
    assert "Oslo" in (cohorts_tab.run.directory / "results" / "report.html").read_text("utf-8")


def test_sheet_without_a_matrix_is_rejected(cohorts_tab):
    cohorts_tab.submit("remove:data2").submit("inspect")
    assert cohorts_tab.get_alert() == str(Message("cohort_without_data", number="2"))


def test_rejected_file_is_replaced_by_the_next_one(calls_tab, sample_files):
    calls_tab.add_files("data", {"broken.tsv": "gene\ta\tb\ng000\t1\t2\ng001\t3\n"}).submit("predict")
    assert calls_tab.get_alert().startswith("broken.tsv")
    calls_tab.add_files("data", {"P1.txt": sample_files[0]}).submit("predict")
    assert list(calls_tab.read_predictions().index) == ["P1"]


def test_one_file_of_several_can_be_removed(calls_tab, sample_files):
    calls_tab.add_files("data", {f"week/P{index}.txt": content for index, content in enumerate(sample_files)})
    calls_tab.submit("remove:data/week/P1.txt")
    assert [upload.name for upload in list_uploads(calls_tab.run)] == ["week/P0.txt", "week/P2.txt"]


def test_interrupted_directory_must_be_completed(calls_tab, sample_files):
    files = {f"week/P{index}.txt": content for index, content in enumerate(sample_files)}
    calls_tab.add_files("data", files, sent_count=1).submit("predict")
    assert calls_tab.get_alert() == str(Message("upload_incomplete", count=2, names=list(files)[1:]))
    assert len(calls_tab.add_files("data", files).submit("predict").read_predictions()) == 3


def test_centered_values_prompt_for_their_scale(client, model, logged):
    tab = Tab(client, "/new/calls").add_files("new_model", {"model.ttm": model.to_bytes()})
    delta_delta_ct = logged.X.mean() - logged.new
    tab.add_files("data", {"plate.tsv": delta_delta_ct.T.to_csv(sep="\t", index_label="gene")}).submit(
        "predict"
    )
    assert 'id="scale-question"' in tab.html
    assert "confident" not in set(tab.read_predictions()["status"])
    predictions = tab.repeat_run(scale="ct", action="predict").read_predictions()
    assert 'id="scale-question"' not in tab.html
    assert (predictions["predicted"] == logged.truth).mean() > 0.9


def test_deleted_run_is_not_found(calls_tab):
    calls_tab.client.post(f"{calls_tab.url}/delete")
    assert calls_tab.client.get(calls_tab.url).status_code == 404


def test_second_tab_neither_starts_nor_shows_the_first_tabs_run(client, count_model, sample_files):
    first_tab = Tab(client, "/new/calls")
    second_tab, third_tab = Tab(client, first_tab.url), Tab(client, first_tab.url)
    first_tab.add_files("new_model", {"lung.ttm": count_model.to_bytes()}).add_files(
        "data", {"P1.txt": sample_files[0]}
    )
    assert second_tab.submit("predict").get_alert() == str(Message("form_outdated"))
    assert second_tab.submit("predict").run.outcome
    third_tab.add_files("data", {"P2.txt": sample_files[1]})
    assert (third_tab.get_alert(), list_uploads(third_tab.run)) == (str(Message("form_already_run")), [])
    assert third_tab.run != first_tab.run


def test_double_click_starts_one_run(calls_tab, sample_files):
    calls_tab.add_files("data", {"P1.txt": sample_files[0]})
    data = calls_tab.form.values | {"action": "predict"}
    assert [calls_tab.client.post(calls_tab.url, data=data).location for _ in range(2)] == [calls_tab.url] * 2


def test_workspace_of_release_0_2_0_opens(client):
    workspace = client.application.extensions["workspace"]
    shutil.unpack_archive(Path(__file__).with_name("workspace_0_2_0.zip"), workspace.directory)
    runs = {run.name: run for run in workspace.list_runs()}
    assert set(runs) == {"Pilot model", "Unfinished study", "Patient 17", "broken.tsv", "linear"}
    home_html = client.get("/").text
    tabs = {name: Tab(client, f"/runs/{run.id}") for name, run in runs.items()}
    assert all(name in home_html and name in tab.html for name, tab in tabs.items())
    assert list(tabs["Patient 17"].repeat_run().submit("predict").read_predictions()["predicted"]) == ["A"]
    assert tabs["Unfinished study"].submit("evaluate", **FAST_METHOD).run.outcome.command == "evaluate"


def test_one_sample_is_called_without_importing_matplotlib(tmp_path, model, logged):
    model.save(tmp_path / "model.ttm")
    logged.new[:1].T.to_csv(tmp_path / "new.csv", index_label="gene")
    script = """
import sys
from tumortype.cli.parsing import parse_arguments
from tumortype.web.worker import execute_requests
execute_requests([parse_arguments("predict model.ttm new.csv --out out".split()).request], print)
assert "matplotlib" not in sys.modules
"""
    process = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert "Outcome(command='predict'" in process.stdout
