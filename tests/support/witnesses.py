"""A verdict on the site's fee, with a witness."""

SCRIPT = "from shop import fee\nassert fee(100) == 3, f'the fee is {fee(100)}'\n"
WITNESS = {"language": "python", "script": SCRIPT, "path": "rates.py", "old": "0.03", "new": "0.05"}


def witnessing_hook(site, body="", verdict="CONFIRMED", **changes):
    witness = {**WITNESS, **changes}
    site.hook(
        f"from pytest_investigate import Witness\n{body}\n"
        f"return Finding({verdict!r}, 'why', provider='acme', model='rules', witness=Witness(**{witness!r}))"
    )


def refactor(site):
    site.edit("shop.py", "amount * RATE", "RATE * amount")
