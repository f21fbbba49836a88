"""The HTML report, in a real browser."""

import html
import json
import re
import shutil

import pytest
from project import ONE_OF_EACH, kernel

HELPERS = """
const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).map(each => each.textContent);
const visible = () => all("article").filter(each => each.offsetHeight).map(each => each.className);
const field = name => document.querySelector(`[name=${name}]`);
function enter(name, value) {
  field(name).value = value;
  field(name).dispatchEvent(new Event("input", {bubbles: true}));
}
"""


@pytest.fixture
def browse(project, tmp_path):
    """Lints, opens the report, and returns the value of a script in it."""

    def run(script, status=1):
        page = project.lint("--output-format=html", status=status).out
        probe = f"document.title = JSON.stringify((() => {{{HELPERS}{script}}})())"
        file = tmp_path / "report.html"
        file.write_text(f"{page}<script>{probe}</script>")
        shown = project.run(
            shutil.which("chromium") or "google-chrome",
            "--headless",
            "--no-sandbox",
            "--disable-background-networking",
            f"--user-data-dir={tmp_path}/profile",
            "--dump-dom",
            file.as_uri(),
            timeout=120,
        )
        return json.loads(html.unescape(re.search("<title>(.*)</title>", shown.out)[1]))

    return run


def test_the_overview_the_source_the_scenario_and_the_fix(project, browse):
    project.write(ONE_OF_EACH)
    page = browse("""return {
      title: texts("h1"), cells: texts("td").map(each => each.trim()), order: visible(),
      marked: texts(".fault mark"), notes: texts(".fault li").join(),
      diff: texts(".advice del, .advice ins"), links: texts("[src], [href]")}""")
    assert page["title"] == ["cuda-tidy: 3 findings"]
    assert page["cells"][:3] == ["fault", "cuda-divergent-barrier", "1"]
    assert page["order"] == ["fault", "hazard", "advice"]
    assert page["marked"] == ["    __syncthreads();"]
    assert "64 threads" in page["notes"]
    assert page["diff"] == [kernel().strip(), kernel(const="const ").strip()]
    assert page["links"] == []


def test_a_divergence_is_drawn_and_the_kernels_are_listed(project, browse):
    project.write(ONE_OF_EACH)
    page = browse("""return {
      drawn: texts(".fault svg text"), others: all(".advice svg").length,
      rows: texts("tr").filter(each => each.includes("hang"))}""")
    assert {"thread 0 of block 0", "thread 40 of block 0"} <= set(
        page["drawn"]
    ) and page["others"] == 0
    [row] = page["rows"]
    assert "fault" in row


def test_a_diff_shows_an_inserted_line_as_one(project, browse):
    project.write(
        {
            "a.cu": """\
__global__ void turn(int *data) {
  __shared__ int tile[64];
  tile[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = tile[63 - threadIdx.x];
}
void start(int *data) { turn<<<1, 64>>>(data); }
"""
        }
    )
    assert browse('return [texts("del"), texts("ins")]') == [[], ["  __syncthreads();"]]


def test_the_filters(project, browse):
    project.write(ONE_OF_EACH)
    assert browse("""
      const seen = [];
      field("advice").click();
      seen.push(visible());
      enter("words", "HAZARD.cu");
      seen.push(visible());
      enter("words", "");
      enter("check", "cuda-divergent-barrier");
      return [...seen, visible(), field("shown").value];
    """) == [["fault", "hazard"], ["hazard"], ["fault"], "1 shown"]


def test_source_text_stays_text(project, browse):
    line = kernel().strip() + ' // </pre><script>ran = 1</script><img src=x> &lt; "é"'
    name = "<b>&amp;'\".cu"
    project.write({name: line + "\r\n"})
    page = browse("""return [
      texts("mark"), texts(".place")[0], all("img, b").length, typeof ran]""")
    assert page == [[line], f"{name}:1", 0, "undefined"]


def test_a_file_that_was_not_analysed_is_on_the_page(project, browse):
    project.write({"a.cu": '#include "absent.h"\n'})
    [section] = browse('return texts("section")', status=2)
    assert "Not fully analysed" in section and "absent.h" in section
