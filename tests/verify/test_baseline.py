from support.site import SHOP, probe_row, row


def recorded(site):
    site.evidence(
        row(1, verified="CONFIRMED"), row(2, citation="shop.py:9", verified="CONFIRMED"), probe_row(3, "echo a", "a")
    )
    site.commit()


def test_git_shows_that_cited_code_changed_after_the_row_did(site):
    recorded(site)
    site.write({"shop.py": "# Moved down.\n" + SHOP})
    site.commit()
    assert site.run().code == 0
    site.edit("shop.py", ", 2)", ", 3)")
    ran = site.run("--update")
    assert ran.code == 1
    assert ran.column("stale") == [True, False, False]
    assert "+    return round(amount * RATE, 3)" in ran.out
    site.commit()
    site.git("mv", "facts.md", "renamed.md")
    site.commit()
    site.edit("renamed.md", "| CONFIRMED |  |", "| CONFIRMED | a new note |")
    site.edit("renamed.md", "shop.py:5", "`shop.py:5`")
    site.commit()
    assert site.run().column("stale") == [True, False, False]
    site.edit("renamed.md", "| 1 | The fee", "| 1 | Its fee")
    assert site.run().code == 0


def test_a_shallow_clone_says_that_staleness_is_unknown(site):
    recorded(site)
    site.edit("shop.py", ", 2)", ", 3)")
    site.commit()
    site.git("clone", "--depth=1", site.path.as_uri(), "clone")
    ran = site.run("clone")
    assert ran.code == 0
    assert not any(ran.column("stale"))
    assert "staleness is unknown for recorded verdicts, as the clone is shallow" in ran.out
