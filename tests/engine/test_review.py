import pytest

from support import documents
from support.documents import conversations, passages, statement, submit
from support.model_server import Reply, call, error

GUIDE = "# Guide\n\nThe `RATE` is 0.03 by default.\n\nRefunds take a week.\n"
SHOP = (
    'from rates import RATE\n\n\ndef fee(amount):\n    """Rounds to 2 places."""\n    return round(amount * RATE, 2)\n'
)


def verdict(claim, rates):
    """Every number of the claim has to be in the code."""
    numbers = [word.strip(".") for word in claim.split() if word[0].isdigit()]
    is_true = all(each in rates for each in numbers)
    quote = "return round(amount * RATE," if "places" in claim else rates.partition("1|")[2].partition("\n")[0]
    return {"verdict": "CONFIRMED" if is_true else "REFUTED", "note": "See the code.", "quotes": [quote]}


def model(request):
    if not request.results:
        return Reply([("read", {"path": "rates.py"}), ("read", {"path": "shop.py", "start": 6})])
    code = request.results[0].partition("\n")[2] + "\n" + request.results[1].rpartition("|")[2]
    if "submit_verdict" in request.tools:
        return call("submit_verdict", **verdict(request.claim, code))
    found = documents.sentences(request)
    fixes = {quote: quote.replace("0.03", "0.05").replace("2 places", "4 places") for quote, _ in found}
    return submit(*(statement(quote, claim, **verdict(claim, code), correction=fixes[quote]) for quote, claim in found))


@pytest.fixture
def branch(site, server):
    server.script = model
    site.write({"docs/guide.md": GUIDE, "shop.py": SHOP})
    site.commit()
    site.git("checkout", "-b", "work")
    return server


def test_a_changed_default_fails_in_a_document_that_nobody_listed(site, branch, run):
    site.edit("rates.py", "0.03", "0.05")
    ran = run("--review")
    assert ran.code == 1
    [failed] = [each for each in ran.report["claims"] if each["outcome"] == "failed"]
    assert (failed["file"], failed["line"]) == ("docs/guide.md", 3)
    assert failed["suggestion"] == "The `RATE` is 0.05 by default."
    assert "Says:     The `RATE` is 0.03 by default." in ran.out
    assert "+RATE = 0.05" in ran.out
    assert not (site.path / ".investigate").exists()


def test_offline_the_suspects_are_listed_and_nothing_fails(site, branch, run):
    site.edit("rates.py", "0.03", "0.05")
    ran = run("--review", "--offline", "--strict")
    assert ran.code == 0
    suspect = {"file": "docs/guide.md", "line": 3, "end_line": 3, "kind": "related", "because": ["0.03", "RATE"]}
    assert ran.report["suspects"] == [suspect]
    assert "Nobody has judged them." in ran.out
    assert branch.requests == []


def test_quiet_prints_one_line_for_each_failure(site, branch):
    site.edit("rates.py", "0.03", "0.05")
    lines = site.command("review", "-q").out.splitlines()
    assert lines[0].startswith("investigate: reviewing 1 suspect against")
    assert lines[1:] == ["docs/guide.md:3: REFUTED: The `RATE` is 0.03 by default."]


def test_a_new_false_sentence_fails(site, branch):
    site.edit("docs/guide.md", "a week.", "a week.\n\nThe `RATE` can be 7 at most.")
    ran = site.check("--review")
    assert (ran.claim["line"], ran.claim["outcome"]) == (7, "failed")


def test_a_docstring_that_the_change_made_false_fails_and_is_corrected(site, branch):
    site.edit("shop.py", "RATE, 2", "RATE, 4")
    ran = site.check("--review")
    assert [(it["file"], it["line"]) for it in ran.report["claims"] if it["outcome"] == "failed"] == [("shop.py", 5)]
    assert site.spawn("pytest_investigate", "fix", "--review", "--write").wait() == 0
    assert site.read("shop.py") == SHOP.replace("2", "4")


def test_a_correction_cannot_become_code(site, branch):
    site.edit("shop.py", "RATE, 2", "RATE, 4")
    words, quotes = "Rounds to 2 places.", ["RATE, 4"]
    refuted = statement(words, words, verdict="REFUTED", quotes=quotes, correction='Rounds."""; print(); """')
    branch.script = lambda request: submit(refuted) if "submit_statements" in request.tools else model(request)
    assert site.check("--review").claim["suggestion"] is None


def test_a_docstring_proves_nothing(site, branch):
    site.edit("shop.py", "RATE, 2", "RATE, 4")
    words = "Rounds to 2 places."
    credulous = statement(words, words, quotes=[words])
    branch.script = lambda request: submit(credulous) if "submit_statements" in request.tools else model(request)
    assert site.check("--review").claim["verdict"] == "REFUTED"


def test_what_was_false_before_is_inherited(site, branch):
    site.edit("docs/guide.md", "0.03 by default.", "0.07 by default.")
    site.commit()
    site.edit("docs/guide.md", "by default.", "by default. Ask us.")
    ran = site.check("--review", "--since=HEAD")
    assert ran.code == 0
    assert ran.claim["outcome"] == "xfailed"


def test_the_next_push_pays_only_for_what_is_new(site, branch):
    site.edit("rates.py", "0.03", "0.05")
    site.check("--review")
    branch.requests.clear()
    assert site.check("--review").code == 1
    assert branch.requests == []
    site.edit("docs/guide.md", "0.03", "0.05")
    assert site.check("--review").code == 0
    assert [passages(each) for each in conversations(branch)] == [["The `RATE` is 0.05 by default."]]


def test_a_cached_refutation_goes_when_the_code_is_mended(site, branch):
    site.edit("rates.py", "0.03", "0.05")
    site.write({"tax.py": "TAX = 1\n"})
    site.check("--review")
    site.edit("rates.py", "0.05", "0.03")
    assert site.check("--review").code == 0


@pytest.mark.parametrize(
    "files",
    [
        {"tests/test_shop.py": "assert RATE == 0.03\n"},
        {"uv.lock": 'name = "RATE"\n'},
        {"rates.py": "# A comment.\nRATE = (\n    0.03\n)\n"},
        {"docs/guide.md": GUIDE.replace("is 0.03", "is\n0.03")},
        {"api.pb.go": "// Code generated by protoc. DO NOT EDIT.\nvar RATE = 1\n", "logo.bin": b"\0RATE"},
    ],
)
def test_tests_locks_formatting_and_generated_files_make_no_request(site, branch, files):
    site.write(files)
    assert site.check("--review").code == 0
    assert branch.requests == []


def test_an_empty_diff_says_so(site, branch, run):
    ran = run("--review")
    assert ran.code == 0
    assert "nothing has changed" in ran.out
    assert "since=HEAD~1" in ran.out


def test_the_model_may_search_for_passages_that_the_ranking_missed(site, branch):
    site.write({"docs/old.md": "Customers pay 3 percent.\n"})
    site.commit()
    site.edit("rates.py", "0.03", "0.05")

    def script(request):
        if "submit_verdict" in request.tools:
            return documents.judgement(request, verdict="REFUTED")
        if not request.results:
            return call("search_documents", words="customers percent")
        return submit(statement("Customers pay 3 percent.", "It is 3 percent.", verdict="REFUTED"))

    branch.script = script
    assert site.check("--review", "--since=HEAD").claim["file"] == "docs/old.md"
    assert site.check("--review", "--since=HEAD").code == 1


@pytest.mark.parametrize("files", [{"rates.py": "RATE = 0.05\n"}, {"other.py": "zebra = True\n"}])
def test_a_fault_is_never_green(site, branch, run, files):
    branch.script = lambda request: error(401, "bad key")
    site.write(files)
    assert run("--review").code == 1


def test_a_large_diff_is_split_and_all_of_it_is_sent(site, branch):
    site.write({"big.py": "".join(f"value_{n} = {n}\n" for n in range(3000))})
    site.check("--review")
    sent = "".join(each.opening for each in conversations(branch))
    assert len(conversations(branch)) > 1
    assert sent.count("+value_") == 3000


def test_on_the_main_branch_it_reviews_the_uncommitted_edits(site, branch):
    site.git("checkout", "main")
    site.edit("rates.py", "0.03", "0.05")
    assert site.check("--review").code == 1
    site.commit()
    assert site.check("--review").code == 0


def test_the_base_of_a_pull_request_is_the_default(site, branch, monkeypatch):
    site.edit("rates.py", "0.03", "0.05")
    site.commit()
    site.git("update-ref", "refs/remotes/origin/release", "HEAD")
    monkeypatch.setenv("GITHUB_BASE_REF", "release")
    assert site.check("--review").report["suspects"] == []


def test_a_path_limits_the_suspects(site, branch):
    site.edit("shop.py", "RATE, 2", "RATE, 4")
    assert {each["file"] for each in site.check("--review", "--offline", "shop.py").report["suspects"]} == {"shop.py"}


def test_paths_with_no_document_are_pointed_out(site, branch):
    site.edit("rates.py", "0.03", "0.05")
    assert "only docstrings were reviewed" in site.check("--review", "--offline", "rates.py").out


@pytest.mark.parametrize("path", ["tests", "tests/test_shop.py"])
def test_a_review_of_nothing_but_tests_is_a_usage_error(site, branch, run, path):
    site.write({"tests/test_shop.py": "def test_shop(): ...\n"})
    site.edit("rates.py", "0.03", "0.05")
    ran = run("--review", path)
    assert ran.code in (2, 4)
    assert "Paths limit a review" in ran.out


def test_words_that_are_refuted_once_are_judged_in_each_passage_that_has_them(site, branch):
    site.write({"README.md": GUIDE})
    site.commit()
    site.edit("rates.py", "0.03", "0.05")
    words = "The `RATE` is 0.03 by default."
    once = statement(words, words, verdict="REFUTED", quotes=["RATE = 0.05"])
    branch.script = lambda request: submit(once) if "submit_statements" in request.tools else model(request)
    claims = site.check("--review", "--since=HEAD").report["claims"]
    assert [each["file"] for each in claims if each["outcome"] == "failed"] == ["README.md", "docs/guide.md"]


def test_the_same_words_in_two_files_have_a_verdict_each(site, branch):
    site.write({"README.md": GUIDE})
    site.commit()
    site.edit("rates.py", "0.03", "0.05")
    words = "The `RATE` is 0.03 by default."
    both = [statement(words, words, verdict=each, quotes=["RATE = 0.05"]) for each in ("REFUTED", "CONFIRMED")]
    branch.script = lambda request: submit(*both) if "submit_statements" in request.tools else model(request)
    for _ in ("judged", "cached"):
        claims = site.check("--review", "--since=HEAD").report["claims"]
        assert [each["outcome"] for each in claims] == ["failed", "passed"]


def test_a_documents_statements_can_be_waived(site, branch):
    site.edit("rates.py", "0.03", "0.05")
    site.settings(seats={"local": branch.seat()}, waive={"review::docs/guide.md": "It is rewritten next."})
    ran = site.check("--review")
    assert ran.code == 0
    assert ran.report["warnings"] == []


def test_workers_review_once(site, branch):
    site.edit("rates.py", "0.03", "0.05")
    assert site.pytest("--review", "-n2", subprocess=True).code == 1
    assert len(conversations(branch)) == 1


def test_with_no_git_it_is_a_usage_error(site):
    ran = site.command("review")
    assert ran.code == 2
    assert "there is no git repository" in ran.out


def test_with_no_main_branch_it_says_what_to_name(site, branch):
    site.git("branch", "-D", "main")
    ran = site.command("review")
    assert ran.code == 2
    assert "--since=REF" in ran.out


def test_the_command_that_corrects_it_has_the_same_base(site, branch, run):
    site.edit("rates.py", "0.03", "0.05")
    site.commit()
    assert "run: investigate fix --review --since=main --write" in run("--review", "--since=main").out


def test_a_search_of_the_documents_says_which_matches_were_shown_before(site, branch):
    def searching(request):
        return submit() if request.results else call("search_documents", words="RATE")

    branch.script = searching
    site.edit("rates.py", "0.03", "0.05")
    site.check("--review")
    assert "docs/guide.md > Guide, shown before" in branch.requests[-1].results[0]


def test_a_suspect_comes_with_the_rest_of_its_list(site, branch):
    site.write({"docs/guide.md": "All there are:\n\n- Zebras\n- The `RATE` is 0.03.\n- Yaks\n"})
    site.commit()
    site.edit("rates.py", "0.03", "0.05")
    site.check("--review", "--since=HEAD")
    first, second_opinion = [each.opening for each in branch.requests if each.is_first][:2]
    assert "- Zebras\n- Yaks" in first
    assert "- Zebras\n- Yaks" in second_opinion


@pytest.mark.parametrize("name", ["id_rsa", "credentials.json", "dump.sql"])
def test_an_untracked_file_that_is_not_code_is_named_and_not_sent(site, branch, name):
    site.edit("rates.py", "0.03", "0.05")
    site.write({name: '{"key": "hunter2"}\n'})
    ran = site.check("--review")
    assert f"untracked data: {name}" in ran.out
    assert not any("hunter2" in str(request.body) for request in branch.requests)


@pytest.mark.parametrize(("name", "is_added"), [("limits.py", False), ("limits.toml", True)])
def test_new_code_and_added_data_are_in_the_diff(site, branch, name, is_added):
    site.write({name: "RATE = 0.07\n"})
    if is_added:
        site.git("add", name)
    site.check("--review")
    assert "+RATE = 0.07" in branch.requests[0].opening


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
def test_a_file_that_git_now_ignores_is_not_sent(site, branch, rules):
    site.write({"local.py": "PASSWORD = 'hunter2'\n"})
    site.commit()
    site.git("rm", "--cached", "local.py")
    site.write({rules: "local.py\n"})
    site.check("--review", "--since=HEAD")
    assert "hunter2" not in str([each.body for each in branch.requests])


def test_a_key_on_a_changed_line_reaches_no_report(site, branch, monkeypatch):
    monkeypatch.setenv("GATEWAY", "dummy-gateway-token")
    site.settings(seats={"local": branch.seat(headers={"api-key": "${GATEWAY}"})})
    site.write({"rates.py": "RATE = 0.05\nTOKEN = 'dummy-gateway-token'\n"})
    assert "+TOKEN = '[redacted]'" in site.check("--review").out


def refuting(words, quote="RATE = "):
    """A model that refutes these words wherever it reads them, and confirms nothing."""
    finding = {"verdict": "REFUTED", "quotes": [quote]}

    def script(request):
        if "submit_statements" not in request.tools or not request.results:
            return documents.judgement(request, **finding)
        return submit(statement(words, words, **finding))

    return script


@pytest.mark.parametrize(("old", "new"), [("is 0.03", "is 0.0"), ("is 3.5", "is 3"), ("is 3.5", "is 3.")])
def test_words_that_were_only_a_part_of_the_old_ones_are_not_inherited(site, branch, old, new):
    site.write({"docs/guide.md": f"The `RATE` {old}\n"})
    site.commit()
    site.edit("docs/guide.md", old, new)
    branch.script = refuting(f"The `RATE` {new}")
    assert site.check("--review", "--since=HEAD").claim["outcome"] == "failed"


def test_a_new_copy_of_an_old_falsehood_is_not_inherited(site, branch):
    site.edit("docs/guide.md", "a week.", "a week.\n\n## More\n\nRefunds take a week.")
    branch.script = refuting("Refunds take a week.")
    assert site.check("--review").claim["outcome"] == "failed"


def test_an_old_falsehood_that_moved_to_another_document_is_inherited(site, branch):
    site.edit("docs/guide.md", "Refunds take a week.", "")
    site.write({"docs/more.md": "# Guide\n\nRefunds take a week.\n", "refunds.py": "REFUNDS = 1\n"})
    branch.script = refuting("Refunds take a week.")
    assert site.check("--review").claim["outcome"] == "xfailed"


def test_a_quote_of_an_old_line_is_not_a_new_line_that_contains_it(site, branch):
    site.write({"rates.py": "RATE = 0.03\nMAX_RATE = 0.035\n"})
    branch.script = refuting("The `RATE` is 0.03 by default.", "RATE = 0.03")
    assert site.check("--review").claim["outcome"] == "xfailed"


def test_words_of_a_passage_that_is_no_suspect_may_be_judged(site, branch):
    site.edit("rates.py", "0.03", "0.05")
    branch.script = refuting("Refunds take a week.", "RATE = 0.05")
    claim = site.check("--review").claim
    assert (claim["line"], claim["verdict"]) == (5, "REFUTED")


def test_running_again_does_not_clear_the_fault_of_a_passage_that_a_search_found(site, branch):
    site.write({"days.py": "DAYS = 9\n"})
    misquoted = submit(statement("Refunds take one week.", "Refunds take a week."))
    branch.script = lambda request: misquoted if request.results else call("search_documents", words="refunds")
    assert [site.check("--review").code for _ in range(2)] == [1, 1]


@pytest.mark.parametrize(("length", "shown"), [(1000, "x end'"), (9000, "more characters]")])
def test_a_long_line_is_sent_whole_or_says_that_it_is_cut(site, branch, length, shown):
    site.write({"banner.py": f"BANNER = '{'x' * length} end'\n"})
    site.check("--review")
    assert shown in branch.requests[0].opening


def test_a_docstring_that_moved_to_another_file_is_not_edited(site, branch):
    site.write({"fees.py": SHOP, "shop.py": "from fees import fee\n"})
    assert [each["kind"] for each in site.check("--review", "--offline").report["suspects"]].count("edited") == 0


def test_the_markdown_reports_command_has_the_same_base(site, branch, tmp_path):
    site.edit("rates.py", "0.03", "0.05")
    site.run("--review", "--since=HEAD", f"--report={tmp_path / 'review.md'}")
    assert "investigate fix --review --since=HEAD --write" in (tmp_path / "review.md").read_text()


def test_quiet_gives_the_cause_of_a_fault(site, branch):
    site.edit("rates.py", "0.03", "0.05")
    branch.script = lambda request: Reply(ending="refused")
    assert "the reply is a refusal" in site.command("review", "-q").out


def test_the_variable_that_a_declared_seat_lacks_is_named(site, branch):
    site.settings(seats={"local": branch.seat(headers={"api-key": "${UNSET_GATEWAY}"})})
    site.edit("rates.py", "0.03", "0.05")
    assert "your seat `local` needs UNSET_GATEWAY" in site.check("--review").out


def test_an_old_passage_that_is_too_long_is_named_and_fails_nothing(site, branch):
    site.write({"docs/guide.md": "The `RATE` is 0.03" + " and so on" * 4000})
    site.commit()
    site.edit("rates.py", "0.03", "0.05")
    ran = site.check("--review", "--since=HEAD")
    assert ran.code == 0
    assert "docs/guide.md:1 is too long" in ran.out


def refuting_beside(mark, second_opinion=None):
    """A model that refutes the default where the diff has this mark, and confirms it elsewhere."""
    words = "The `RATE` is 0.03 by default."

    def script(request):
        if "submit_statements" not in request.tools:
            return second_opinion or documents.judgement(request, verdict="REFUTED")
        if not request.results:
            return call("read", path="rates.py")
        finding = {"verdict": "REFUTED", "quotes": [mark]} if mark in request.opening else {}
        return submit(statement(words, words, **finding))

    return script


@pytest.mark.parametrize("second_opinion", [None, Reply(ending="refused")])
def test_a_cached_confirmation_does_not_outweigh_what_the_next_push_refutes(site, branch, second_opinion):
    branch.script = refuting_beside("export RATE=0.05", second_opinion)
    site.write({"notes.py": "OLD_RATE = 0.03\n"})
    site.check("--review")
    site.write({"start.sh": "export RATE=0.05\n"})
    site.git("add", "start.sh")
    assert [site.check("--review").code for _ in range(2)] == [1, 1]


def test_one_part_of_a_diff_does_not_confirm_what_another_refutes(site, branch):
    branch.script = refuting_beside("RATE = 0.05")
    site.edit("rates.py", "0.03", "0.05")
    site.write({"wide.py": "".join(f"RATE_{n} = RATE + 0.03\n" for n in range(1500))})
    assert [site.check("--review").code for _ in range(2)] == [1, 1]


def test_a_part_that_agrees_does_not_have_a_stored_refutation_judged_again(site, branch):
    branch.script = refuting_beside("RATE = 0.05")
    site.edit("rates.py", "0.03", "0.05")
    site.write({"start.sh": "export RATE=0.03\n"})
    site.check("--review")
    site.git("add", "start.sh")
    assert site.check("--review").claim["origin"] == "reused"
