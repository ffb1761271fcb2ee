"""The jobs of the web interface in a browser, against a real server."""

import re
import shlex
import zipfile

import pandas as pd
import psutil
import pytest

from tests.assertions import wait_until
from tests.web.server_process import run_server
from tumortype.cli import main
from tumortype.data import DEMO

pytestmark = pytest.mark.xdist_group("jobs")
NAME = '<img src=x> "Müller" & co'
# Every control has a name for a screen reader, and nothing is wider than the window.
IS_ACCESSIBLE_SCRIPT = """[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
    .every((control) => control.labels.length) && document.documentElement.scrollWidth <= innerWidth"""


@pytest.fixture
def page(browser):
    """A narrow window. Every test also fails on an error in a script, or on a request to another host."""
    page, errors = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: errors.append(error))
    page.on(
        "request",
        lambda request: request.url.startswith(("http://127.0.0.1:", "file:")) or errors.append(request.url),
    )
    yield page
    page.close()
    assert not errors


@pytest.fixture
def files(tmp_path, monkeypatch, counts):
    """A study whose sheet has two columns that could be the classes, and a pipeline's directory of new samples."""
    monkeypatch.chdir(tmp_path)
    counts.X.T.to_csv("counts.tsv", sep="\t", index_label="gene")
    sheet = pd.DataFrame({"kind": counts.y, "ward": (["<b>", "b"] * len(counts.y))[: len(counts.y)]})
    sheet.to_csv("sheet.csv", index_label="sample")
    (tmp_path / "week 2").mkdir()
    for name, (_, values) in zip(["P 17", "患者"], counts.new.iterrows(), strict=False):
        values.astype(int).to_csv(f"week 2/{name}.txt", sep="\t", header=False)
    return tmp_path


def add_files(page, field_name, path, input_index=0):
    with page.expect_navigation():
        page.locator(f"#{field_name} input").nth(input_index).set_input_files(path)


def press_button(page, button, *, until):
    with page.expect_navigation():
        page.get_by_role("button", name=button).press("Enter")
    page.wait_for_selector(until)
    assert page.evaluate(IS_ACCESSIBLE_SCRIPT)


def download_file(page, link):
    with page.expect_download() as started:
        page.get_by_role("link", name=link).click()
    return started.value.path()


def test_build_a_model_call_samples_and_reopen_the_run(page, files, monkeypatch):
    with run_server(files / "workspace") as server:
        # As the browser is opened for the user.
        page.goto((server.workspace / "open.html").as_uri())
        page.get_by_role("link", name="Build a model").last.click()
        add_files(page, "data", "counts.tsv")
        add_files(page, "labels", "sheet.csv")
        press_button(page, "Read the files", until="#reading")
        assert "ward: <b> (" in page.inner_text("#reading")
        page.get_by_label("Class column").select_option("kind")
        page.get_by_label("Name", exact=True).fill(NAME)
        page.get_by_label("Permutations for a p-value").fill("some")
        press_button(page, "Train a model", until=".problem")
        assert page.inner_text(".problem") == "“Permutations for a p-value” takes a whole number, not 'some'."
        page.get_by_label("Permutations for a p-value").fill("")
        press_button(page, "Train a model", until="#report")
        assert page.frame_locator("#report").locator("h1").inner_text()
        assert main(shlex.split("train counts.tsv --labels sheet.csv --label-column kind --out model")) == 0
        with zipfile.ZipFile(download_file(page, "Download everything")) as archive:
            for name in ("predictions.tsv", "genes.tsv", "signature.tsv"):
                assert archive.read(name) == (files / "model" / name).read_bytes()

        page.get_by_role("link", name="Call samples with this model").click()
        add_files(page, "data", "week 2", input_index=1)
        press_button(page, "Call the samples", until="#report")
        assert main(["predict", "model/model.ttm", "week 2", "--out", "calls"]) == 0
        expected = (files / "calls" / "predictions.tsv").read_bytes()
        assert download_file(page, "Download the table of calls").read_bytes() == expected
        with page.expect_popup() as opened:
            page.frame_locator("#report").get_by_role("row", name="患者").get_by_role("link").click()
        assert {"患者", "Müller"} <= set(re.findall(r"\w+", opened.value.inner_text("body")))
        assert not opened.value.locator("img[src=x]").count()
        first_url = server.url
    assert server.process.returncode == 0

    with run_server(files / "workspace") as server:
        assert server.url.partition("token=")[2] not in first_url
        page.goto(server.url)
        assert page.locator("#results div a").all_inner_texts() == ["week 2", NAME]
        assert page.evaluate(IS_ACCESSIBLE_SCRIPT)
        page.click(f"#models >> text={NAME}")
        page.get_by_role("link", name="Delete").click()
        assert len(list(server.workspace.glob("runs/*"))) == 2
        press_button(page, "Delete permanently", until="#results")
        page.get_by_role("link", name="week 2").click()
        change_directory, command = map(shlex.split, page.text_content("#command").splitlines())
    # The command repeats the run, though its model is gone from the list.
    monkeypatch.chdir(change_directory[1])
    assert main(command[1:]) == 0
    assert (files / change_directory[1] / "repeated" / "predictions.tsv").read_bytes() == expected


def test_rejected_files_are_explained_and_what_was_entered_stays(page, files, count_model):
    count_model.save("lung.ttm")
    (files / "broken.tsv").write_text("gene\ta\tb\ng000\t1\t2\ng001\t3\n")
    with run_server(files / "workspace") as server:
        page.goto(server.url)
        page.get_by_role("link", name="Call samples").last.click()
        page.get_by_label("Name", exact=True).fill(NAME)
        add_files(page, "new_model", "sheet.csv")
        assert page.inner_text(".problem").startswith("sheet.csv")
        assert "not a tumortype model" in page.inner_text(".problem")
        add_files(page, "new_model", "lung.ttm")
        dropped = page.evaluate_handle(
            "text => { const data = new DataTransfer(); data.items.add(new File([text], 'broken.tsv')); return data }",
            (files / "broken.tsv").read_text(),
        )
        with page.expect_navigation():
            page.dispatch_event("#data", "drop", {"dataTransfer": dropped})
        press_button(page, "Call the samples", until=".problem")
        assert "broken.tsv" in page.inner_text(".problem")
        assert page.get_by_label("Name", exact=True).input_value() == NAME
        assert page.get_by_role("radio", name="lung").is_checked()
        page.get_by_role("button", name="Remove broken.tsv").click()
        assert page.inner_text("#data .rejected").startswith("broken.tsv")
        page.once("dialog", lambda dialog: dialog.accept())
        press_button(page, "Remove broken.tsv", until="#data:not(.filled)")
        add_files(page, "data", "week 2/P 17.txt")
        page.get_by_label("Sample's name").fill("Patient 17")
        press_button(page, "Call the samples", until="#report")
        page.wait_for_selector("#report[style*=height]")
        assert "Patient 17" in page.frame_locator("#report").locator("h1").inner_text()


def test_a_run_survives_a_reload_and_its_settings_survive_a_cancel_and_a_crash(page, tmp_path):
    def start_evaluation(server):
        press_button(page, "Only evaluate", until="#running")
        return wait_until(server.find_worker)

    def delay_response(route):
        """Delay this response, so that the page detects the end of the run while the request is pending."""
        response = route.fetch(max_redirects=0)
        page.wait_for_timeout(500)
        route.fulfill(response=response)

    with run_server(tmp_path) as server:
        page.goto(server.url)
        page.get_by_role("link", name="Build a model").last.click()
        press_button(page, "Use the demo's data", until="#reading")
        page.get_by_label("Permutations for a p-value").fill("99999")
        worker = start_evaluation(server)
        page.reload()
        page.wait_for_selector("#step >> text=permuted classes")
        page.route("**/cancel", delay_response)
        page.evaluate(
            "navigation.onnavigate = (event) => void (sessionStorage.wentTo = event.destination.url); 0"
        )
        press_button(page, "Cancel", until=".problem >> text=You cancelled")
        assert page.evaluate("sessionStorage.wentTo").endswith("/cancel")
        assert not worker.is_running()
        start_evaluation(server).kill()
        page.wait_for_selector(".problem >> text=it crashed")
        worker = start_evaluation(server)
        server.process.kill()
        server.process.wait()
        wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    with run_server(tmp_path) as server:
        page.goto(server.url)
        page.click("#results a")
        assert "tumortype was stopped" in page.inner_text(".problem")
        assert page.get_by_label("Permutations for a p-value").input_value() == "99999"


def write_full_size_file(path):
    """Write a demo breast cancer as STAR or Salmon would, with the 60,000 rows of a full annotation."""
    counts = pd.read_csv(DEMO / "tumors.tsv.gz", sep="\t", index_col=0).iloc[:, 0]
    genes = pd.read_csv(DEMO.parent / "hgnc" / "genes.tsv.gz", sep="\t", dtype=str).dropna(subset="ensembl")
    counts = counts.groupby(
        counts.index.str.split("|").str[1].map(dict(genes[["entrez", "ensembl"]].values))
    ).sum()
    counts = pd.concat([counts, pd.Series(0, [f"ENSG9{index:010}" for index in range(60_000 - len(counts))])])
    if path.suffix == ".sf":
        columns = {
            "Length": 2000,
            "EffectiveLength": 1800.0,
            "TPM": counts / counts.sum() * 1e6,
            "NumReads": counts,
        }
        pd.DataFrame(columns).to_csv(path, sep="\t", index_label="Name")
    else:
        summary = pd.Series(1000, ["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"])
        counts = pd.concat([summary, counts])
        pd.concat([counts, counts // 2, counts - counts // 2], axis=1).to_csv(path, sep="\t", header=False)


def test_first_page_classifies_full_size_pipeline_files(page, tmp_path):
    for name in ("ReadsPerGene.out.tab", "quant.genes.sf"):
        write_full_size_file(tmp_path / name)
    sheet = page.frame_locator("#report").locator("body")
    with run_server(tmp_path / "workspace") as server:
        page.goto(server.url)
        page.get_by_label("Sample's name").fill("Patient 21")
        add_files(page, "data", tmp_path / "ReadsPerGene.out.tab")
        press_button(page, "Classify", until="#report[style*=height]")
        assert all(text in sheet.inner_text() for text in ("Patient 21", "ReadsPerGene.out.tab", "Breast"))
        press_button(page, "Change and run again", until="#data.filled")
        page.once("dialog", lambda dialog: dialog.accept())
        press_button(page, "Remove ReadsPerGene.out.tab", until="#data:not(.filled)")
        add_files(page, "data", tmp_path / "quant.genes.sf")
        press_button(page, "Classify", until="#report[style*=height]")
        assert "Patient 21" not in sheet.inner_text() + page.inner_text("main")
        assert sheet.locator("h1").inner_text().startswith("quant")
        assert pd.read_csv(download_file(page, "Download the table of calls"), sep="\t")[
            "predicted"
        ].tolist() == ["BRCA"]


def test_interrupted_upload_of_a_directory_is_shown_and_can_be_completed(page, files):
    with run_server(files / "workspace") as server:
        page.goto(server.url)
        page.route(re.compile(r"name=.*%E6%82%A3"), lambda route: route.abort())
        add_files(page, "data", "week 2", input_index=1)
        assert page.locator("#data .missing", has_text="患者").count() == 1
        press_button(page, "Classify", until=".problem >> text=did not arrive")
        page.unroute_all()
        add_files(page, "data", "week 2", input_index=1)
        assert (page.locator("#data .stored").count(), page.locator(".missing, .problem").count()) == (2, 0)
