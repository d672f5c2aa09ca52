"""Payment cards: a number with an issuer's prefix and a valid checksum, and the codes beside it.

One long number in ten has a valid checksum, as do many ids by design. So a number counts only if
it is grouped as on a card or the words near it speak of one, and is not called something else.
"""

import re
from collections.abc import Iterator

from wellkept.secrets.labelled import Credential

KIND = "a payment card"
NEAR = 60  # characters on each side

_NUMBER = re.compile(
    r"""(?<![\w/+\#]) (?<![\w][.-])
    (?= (?P<number> \d{13,19}+
        | \d{4} (?P<gap>[^\S\n]{1,2}|[.–-]|[ ]-[ ])
          (?: \d{6}(?P=gap)\d{4,5} | \d{4}(?P=gap)\d{4}(?P=gap)\d{4} (?P<tail>(?P=gap)\d{3})? ) )
        (?!\w|[.-]\w) )""",
    re.VERBOSE,
)
_ISSUED = re.compile(
    r"""4\d{12}(?:\d{3}){0,2}  # Visa
    | (?:5[1-5]|2[2-7])\d{14}  # Mastercard and Mir
    | 3[47]\d{13} | 3[0689]\d{12}(?:\d\d)?  # American Express and Diners Club
    | (?:35|5[06-8]|6\d|8[12])\d{14,17}  # JCB, Maestro, Discover, UnionPay and RuPay
    """,
    re.VERBOSE,
)
_CODE_LABEL = r"cv[vcn]2?|csc|ccv|security[ _]code"
_CARD_WORD = re.compile(
    rf"""(?<![a-z])(?: cards? | card(?:number|num|no) | credit(?:card)? | debit | cc | pan | visa
        | master[ ]?card | amex | american[ ]express | maestro | jcb | unionpay | diners
        | {_CODE_LABEL} | (?:kredit)?karte(?:nnummer)? | cart[ea] | tarjeta | cartão | карт[аыу]
    )(?![a-z]) | 卡 | カード | 카드""",
    re.IGNORECASE | re.VERBOSE,
)
_CALLED_OTHERWISE = re.compile(
    r"""(?<![a-z])(?: order | tracking | parcel | invoice | ticket | booking | serial | imei | iccid
        | sim | library | loyalty | member(?:ship)? | trace | reference | transaction
        | ports? | iban
    )(?:[ _-](?:card|number|no|id|code|is|was|are))* \W{0,4} $
    | \b[a-z]{2}\d\d[ ](?:\w{4}[ ]){0,3}$  # the start of an IBAN""",
    re.IGNORECASE | re.VERBOSE,
)
_CODE = re.compile(
    rf"(?<![a-z])(?:{_CODE_LABEL})(?:[ ](?:is|was|code|number)){{0,2}}\W{{0,5}}(\d{{3,4}})\b",
    re.IGNORECASE,
)
_EXPIRY = re.compile(
    r"(?<![\d/])((?:0?[1-9]|1[0-2]) ?/ ?(?:20)?\d\d)(?![\d/])(?:\W{1,3}\d{3,4}\b)?"
)


def find(text: str) -> Iterator[Credential]:
    for match in _NUMBER.finditer(text):
        start = match.start()
        # Three digits after the sixteenth may belong to the number, or be its code.
        ends = [match.end("number"), *([match.start("tail")] if match["tail"] else [])]
        if not any(_is_card_number(text[start:end]) for end in ends):
            continue
        first, end = max(0, start - NEAR), ends[0]
        if _CALLED_OTHERWISE.search(text, first, start):
            continue
        beside = [
            *_CODE.finditer(text, first, end + NEAR),
            *_EXPIRY.finditer(text, end, end + NEAR),
        ]
        alone = len(text) <= end + 1 and start == 0
        if match["gap"] or beside or alone or _CARD_WORD.search(text, first, end + NEAR):
            yield Credential(start, end, KIND)
            yield from (Credential(each.start(1), each.end(), KIND) for each in beside)
    for code in _CODE.finditer(text):
        if code[0].lower().startswith(("cvv", "cvc")):  # the other labels have other meanings
            yield Credential(*code.span(1), KIND)


def _is_card_number(written: str) -> bool:
    digits = [int(each) for each in written if each.isdecimal()]
    doubled = (sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
    luhn = sum(digits[::-2]) + sum(doubled)
    return luhn % 10 == 0 and bool(_ISSUED.fullmatch("".join(map(str, digits))))
