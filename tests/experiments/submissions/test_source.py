"""What is read from a user's code without running it."""

import json
import os
from pathlib import Path

import pytest

from experiments import run_sweep
from experiments.submissions.folders import read_class
from experiments.submissions.user_agent import user_agent
from tests.submissions import stop_after_first_chunk, write

pytestmark = pytest.mark.usefixtures("empty_folder")


IN_GBK = "# coding: gbk\nimport deep\n韩梅梅 = '你好'\n".encode("gbk")


def test_source_is_decoded_as_python_decodes_it():
    agent = (
        "名字 = '韩梅梅'\nclass A:\n trial_notes = 名字\n def reset(s): pass\n def process(s, p): return 5\n"
    )
    write(".", {"gbk.py": f"# coding: gbk\n{agent}".encode("gbk"), "utf8.py": agent})
    table = run_sweep(["gbk.py", "utf8.py"], trials=1, workers=1)
    assert table["notes"].map(json.loads).tolist() == ["韩梅梅"] * 2


def test_the_digests_of_earlier_releases_stay():
    """Results and journals hold these, so the figures must never be edited."""
    write(".", {"me.py": "import helper\n", "helper.py": "from lib import deep\n", "lib/deep.py": "X = 1\n"})
    write("cn", {"me.py": "import helper\n", "helper.py": IN_GBK, "deep.py": "X = 1\n"})
    write("class", {"ada/MyAI.py": "import policy\n", "policy.py": "X = 1\n", "bo.py": "import policy\n"})
    assert user_agent("me.py").digest == user_agent("me:Mine").digest == "cf5df6e70560689f"
    assert user_agent("cn/me.py").former_digest == "cbb29c382452681a"
    assert len(user_agent("cn/me.py").code_files) == 3
    folder = read_class(Path("class"))
    digests = [folder.agent_of(one).digest for one in folder.submissions]
    assert digests == ["c746374cfc5aa187", "ca06796ee756b512"]
    folder = read_class(Path("class"), entry="exec:./run.sh")
    assert folder.agent_of(folder.submissions[0]).digest == "cf6a289928e3c6a0"


def named_by(spec, **options):
    return {
        path.resolve().relative_to(Path.cwd()).as_posix() for path in user_agent(spec).named_files(options)
    }


def test_python_code_names_the_files_in_its_strings():
    source = """
"See notes.txt"  # and todo.txt
import helper
MODEL = os.path.join("models", "best.onnx")
if __name__ == "__main__":
    savefig("curve.png")
"""
    others = [
        "notes.txt",
        "todo.txt",
        "curve.png",
        "models/best.onnx",
        "models/old.onnx",
        "old/best.onnx",
        "st.onnx",
        "q.h5",
    ]
    write(".", {"me.py": source, "helper.py": "TABLE = f'{HERE}/q.h5'"} | dict.fromkeys(others, ""))
    assert named_by("me.py") == {"models/best.onnx", "q.h5"}


@pytest.mark.skipif(os.name == "nt", reason="marks files as executable")
def test_a_command_names_its_classes_and_scripts_and_what_those_name():
    files = {
        "go": b"\x7fELF\0cannot openweights.binout of memory\0",
        "run.sh": "python agent.py",
        "agent.py": "import helper\nif __name__ == '__main__': open('table.csv')",
        "helper.py": "",
        "build/Agent.class": b"\xca\xfe\0\x01\0\x06Helper\x01\0\x0bweights.bin\x07",
    }
    others = ["weights.bin", "table.csv", "build/Helper.class", "build/Other.class", "notes.txt", "other.py"]
    write(".", files | dict.fromkeys(others, ""))
    Path("go").chmod(0o755)
    assert named_by("exec:./go") == {"go", "weights.bin"}
    assert named_by("exec:./go --notes=notes.txt") == {"go", "weights.bin", "notes.txt"}
    assert named_by("exec:./go run.sh") - {"go", "weights.bin"} == {
        "run.sh",
        "agent.py",
        "helper.py",
        "table.csv",
    }
    assert named_by("exec:./go -cp build Agent") == {
        "go",
        "weights.bin",
        "build/Agent.class",
        "build/Helper.class",
    }


def test_a_run_whose_digest_missed_a_module_in_gbk_resumes():
    agent = "import helper\ndef act(percept): return 'no_op'"
    write(".", {"me.py": agent, "helper.py": IN_GBK, "deep.py": "X = 1\n"})
    stop_after_first_chunk("me.py", trials=9, seed=1, workers=1)
    journal, saved = Path("r.csv.partial"), user_agent("me.py")
    assert saved.former_digest not in ("", saved.digest)
    journal.write_text(journal.read_text().replace(saved.digest, saved.former_digest))
    assert len(run_sweep("me.py", trials=9, workers=1, out="r.csv", resume=True)) == 9
