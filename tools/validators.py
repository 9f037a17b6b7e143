"""Correct validators and parsers in plain Python, with their grammars, for `kill_mutants.py`."""

OCTET = r"(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
MONTH_AND_DAY = (
    r"((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
)
VERSION = r"(0|[1-9][0-9]*)"

GRAMMARS = {
    "ipv4": rf"{OCTET}(\.{OCTET}){{3}}",
    "date": rf"(19|20)[0-9][0-9]-{MONTH_AND_DAY}",
    "clock": r"([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?",
    "number": r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?",
    "host": r"([a-z0-9]([-a-z0-9]{0,10}[a-z0-9])?\.)+[a-z]{2,6}",
    "version": rf"{VERSION}\.{VERSION}\.{VERSION}(-[a-z0-9]+(\.[a-z0-9]+)*)?",
    "money": r"\$(0|[1-9][0-9]{0,2}(,[0-9]{3})*)(\.[0-9]{2})?",
    "nested": """
        start: value
        value: /[01]/ | "[" [value ("," value)*] "]" | "{" [pair ("," pair)*] "}"
        pair: /[ab]/ ":" value
    """,
    "arithmetic": """
        start: sum
        sum: factor (("+" | "-" | "*" | "/") factor)*
        factor: "-"? (/[0-9]+/ | "x" | "(" sum ")")
    """,
    "brackets": """
        start: item*
        item: "a" | "(" item* ")" | "[" item* "]" | "{" item* "}"
    """,
}


def ipv4(text):
    parts = text.split(".")
    if len(parts) != 4:
        return False
    for part in parts[:-1]:
        if not part.isdigit() or int(part) > 255 or (len(part) > 1 and part[0] == "0"):
            return False
    last = parts[-1]
    return last.isdigit() and int(last) <= 255 and str(int(last)) == last


def date(text):
    if len(text) != 10 or text[4] != "-" or text[7] != "-":
        return False
    year, month, day = text[:4], text[5:7], text[8:]
    if not (year + month + day).isdigit() or not 1900 <= int(year) <= 2099:
        return False
    lengths = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
    return 1 <= int(month) <= 12 and 1 <= int(day) <= lengths[int(month) - 1]


def clock(text):
    parts = text.split(":")
    if len(parts) not in (2, 3) or any(len(p) != 2 or not p.isdigit() for p in parts):
        return False
    if len(parts) == 3 and int(parts[2]) > 59:
        return False
    return int(parts[0]) < 24 and int(parts[1]) < 60


def number(text):
    mantissa, marker, exponent = text.replace("E", "e").partition("e")
    if exponent[:1] in ("+", "-"):
        exponent = exponent[1:]
    whole, dot, fraction = mantissa.removeprefix("-").partition(".")
    if (marker and not exponent.isdigit()) or (dot and not fraction.isdigit()):
        return False
    return whole.isdigit() and (whole == "0" or whole[0] != "0")


def host(text):
    *labels, top = text.split(".")
    if not labels or not top.isalpha() or not 2 <= len(top) <= 6:
        return False
    return all(0 < len(label) <= 12 and label[0] != "-" and label[-1] != "-" for label in labels)


def version(text):
    core, dash, tag = text.partition("-")
    if dash and not all(part.isalnum() for part in tag.split(".")):
        return False
    parts = core.split(".")
    return len(parts) == 3 and all(p.isdigit() and (len(p) == 1 or p[0] != "0") for p in parts)


def money(text):
    dollars, dot, cents = text[1:].partition(".")
    if text[:1] != "$" or (dot and (len(cents) != 2 or not cents.isdigit())):
        return False
    first, *groups = dollars.split(",")
    if not first.isdigit() or len(first) > 3 or (first[0] == "0" and dollars != "0"):
        return False
    return all(len(group) == 3 and group.isdigit() for group in groups)


def nested(text):
    def value(at):
        if text[at] in "01":
            return at + 1
        if text[at] not in "[{":
            raise ValueError
        closer = "]" if text[at] == "[" else "}"
        return at + 2 if text[at + 1] == closer else items(at + 1, closer)

    def items(at, closer):
        if closer == "}":
            if text[at] not in "ab" or text[at + 1] != ":":
                raise ValueError
            at += 2
        at = value(at)
        if text[at] == ",":
            return items(at + 1, closer)
        if text[at] != closer:
            raise ValueError
        return at + 1

    try:
        return value(0) == len(text)
    except (ValueError, IndexError):
        return False


def arithmetic(text):
    depth, wants_operand, is_negated, previous = 0, True, False, ""
    for symbol in text:
        if wants_operand and symbol == "-" and not is_negated:
            is_negated = True
        elif wants_operand and symbol == "(":
            depth, is_negated = depth + 1, False
        elif wants_operand and symbol in "x0123456789":
            wants_operand = False
        elif not wants_operand and symbol in "+-*/":
            wants_operand, is_negated = True, False
        elif not wants_operand and symbol == ")" and depth > 0:
            depth -= 1
        elif not (symbol.isdigit() and previous.isdigit()):
            return False
        previous = symbol
    return depth == 0 and not wants_operand


def brackets(text):
    stack = []
    for symbol in text:
        if symbol in "([{":
            stack.append(")]}"["([{".index(symbol)])
        elif symbol in ")]}" and (not stack or stack.pop() != symbol):
            return False
    return len(stack) == 0
