#!/usr/bin/env python3
"""Prints the public API of the `einkorn` crate, from the pages that rustdoc has written for it.

    cargo doc --workspace --all-features --no-deps --lib
    tests/api/listing.py target/doc/einkorn | diff tests/api/einkorn.txt -

rustdoc's pages are the one output of stable Rust that follows re-exports into other crates and omits hidden items.
"""

import html
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ITEM = re.compile(r'<li><a href="([^"]+)">([\w:]+)</a></li>')
SIGNATURE = re.compile(r'<(pre) class="rust item-decl">(.*?)</pre>|<(h[34]) class="code-header">(.*?)</h[34]>', re.DOTALL)
SECTION = re.compile(r'<h2 id="([\w-]+)" class="[^"]*section-header')
MEMBER = re.compile(r"\n    (?=\w|#)(?!where)")
AUTO_TRAIT = re.compile(r" (!?(?:Send|Sync)) for ")


def text(markup: str) -> str:
    """A signature on one line."""
    markup = re.sub(r"<summary.*?</summary>|<a [^>]*data-notable-ty.*?</a>", "", markup, flags=re.DOTALL)
    words = html.unescape(re.sub(r"<[^>]*>", "", markup.replace("<div", " <div"))).split()
    return " ".join(words).replace("]pub", "] pub").replace("( ", "(").replace(", )", ")").removesuffix(",")


def signatures(page: str) -> Iterator[str]:
    """The declaration on an item's page, its inherent methods, the traits that it has and the types that have it."""
    head, *rest = SECTION.split(page)
    for declaration in (match[2] for match in SIGNATURE.finditer(head) if match[1]):
        # A member starts a line that is indented once.
        folds = r"<summary.*?</summary>|</?(details|span)[^>]*>"
        plain = re.sub(r"\n +// .*", "", re.sub(folds, "", declaration))
        first, *members = MEMBER.split(re.sub(r"(?<=,)\s*(?:<[^>]*>\s*)*(#\[\w+\])(?:\s|<[^>]*>)*", r"\n    \1 ", plain))
        yield text(first)
        yield from (f"    {text(member)}" for member in members)
    for section, body in zip(rest[::2], rest[1::2]):
        headers = [(match[3], text(match[4])) for match in SIGNATURE.finditer(body) if match[3]]
        if section == "implementations":
            yield from (line if tag == "h3" else f"    {line}" for tag, line in headers)
        elif section in ("trait-implementations", "foreign-impls"):
            yield from sorted(line for tag, line in headers if tag == "h3")
        elif section == "synthetic-implementations":
            yield from (f"auto {match[1]}" for _, line in headers if (match := AUTO_TRAIT.search(line)))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    pages = Path(sys.argv[1])
    for file, name in sorted(ITEM.findall((pages / "all.html").read_text()), key=lambda item: item[::-1]):
        print(name)
        if name == "Complex":
            continue  # It is num-complex's.
        for line in signatures((pages / file).read_text()):
            print(f"    {line}")
    print("prelude")
    for name in sorted(set(re.findall(r'id="reexport\.([A-Za-z_]+)', (pages / "prelude/index.html").read_text()))):
        print(f"    {name}")


if __name__ == "__main__":
    main()
