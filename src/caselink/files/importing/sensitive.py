"""English words that state a person's race, religion, sexuality, gender identity, health, immigration status,
language or homelessness, and words for a case's outcome. A hate motive is about the offender, so it stays."""

import re

import polars as pl

_PERSON = r"(?:vic|vict|victims?|susp|suspects?|offenders?|perp|perpetrator|complainant|subject|person|arrestee)"
_FAITH = r"(?:muslim|islamic|jewish|jew|catholic|protestant|christian|hindu|sikh|buddhist|mormon|atheist)"
_COLOUR = r"(?:black|white|asian|arab|indian|chinese|aboriginal|indigenous|roma|foreign)"
_STATEMENTS = (
    r"ethnic\w*|hispanic|latin[oax]|caucasian|african american|native american|mixed race|national origin|gypsy",
    rf"{_COLOUR} (?:males?|females?|man|men|woman|women|youths?|{_PERSON})|(?:male|female) {_COLOUR}",
    rf"{_PERSON} (?:was |is |s )?{_COLOUR}|^(?:asian|arab)$",
    rf"religio\w*|{_FAITH}",
    r"gay|lesbian|(?:bi|homo|hetero|trans)sexual\w*|lgbt\w*|sexual orientation|sexuality|prostitute|sex worker",
    r"transgender\w*|trans (?:man|woman|male|female)|non ?binary|gender (?:identity|non ?conforming)",
    r"disabilit\w*|handicap\w*|wheelchair|blind|deaf|infirm|impairment|(?:hearing|visually) impaired|pregnan\w*",
    r"(?:physical|mental|developmental|learning)\w* (?:disabled|ill\w*|challenged|impaired|health|disorder\w*)",
    rf"{_PERSON} (?:was|is) (?:disabled|5150)|^(?:{_PERSON} )?disabled$|disabled (?:{_PERSON}|adult|child)",
    r"hiv|dementia|alzheimer\w*|autis\w*|schizo\w*|psychiatric|diabet\w*|epilep\w*|suicidal|addict\w*",
    rf"{_PERSON} (?:was |is )?(?:intoxicated|drunk|on drugs|alcoholic)",
    r"undocumented|alien|immigra\w*|migrant|asylum|refugee|foreign national|citizenship|nationality|deport\w*",
    r"(?:speaks?|spoke|speaking) (?:no |only |in )?(?:foreign|\w+(?:ish|ese|ian)|french|german|arabic|korean|urdu)",
    r"\w+(?:ish|ese|ian) speak\w+|foreign (?:language|accent)|(?:an|with) accent|language barrier|interpreter",
    r"homeless\w*|transients?|unhoused|vagrant|encampment|shelters?|rough sleep\w*|sleeping rough|no fixed a\w+",
)
_STATES = rf"\b(?:{'|'.join(_STATEMENTS)})\b"
_HARMLESS = (
    rf"\b(?:(?:gay|blind|shelter|religious|{_FAITH}) (?:st|street|rd|road|ave?|avenue|lane|ln|alley|way|dr|drive|close"
    r"|church|school|temple|cemetery|building|institution)|(?:bus|animal|tram) shelters?|anti ?social)\b"
)
_MOTIVE = r"^(?:bias|anti|hate|motive|motivation)\b|\b(?:targeted based on|religiously aggravated)\b"
_HEADINGS = re.compile(
    r"\b(?:race|descent|ancestry|faith|health|medical|illness|diagnosis|language|accent|complexion|skin|orientation"
    r"|birthplace|(?:country|place) of (?:birth|origin)|housing status|residency|visa status|gender|nfa)\b"
    rf"|^(?:{_PERSON} (?:s )?)?sex(?: code| cd| of {_PERSON})?$"
)
_OUTCOME = re.compile(
    r"\b(?:outcomes?|disposition|disposal|clearance|cleared|solved|convict\w*|sentenced?|prosecut\w+|resolution)\b"
    r"|^(?:(?:case|crime|report|incident|investigation|current) )?(?:status|closed|detected|result)(?: \w+)?$"
    rf"|^(?:{_PERSON} )?(?:was )?(?:arrests?|arrested|charged|identified|apprehended)(?: \w+)?$"
)


def words(heading: str) -> str:
    """A column's name as lower-case words: `VictRace` and `VICT_RACE` are both "vict race"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", heading).lower()))


def states_trait(texts: pl.Series) -> pl.Series:
    """Whether each text says such a thing of a person."""
    plain = texts.str.to_lowercase().str.replace_all(r"[^a-z0-9]+", " ").str.strip_chars()
    plain = plain.str.replace_all(_HARMLESS, "-")
    return (plain.str.contains(_STATES) & ~plain.str.contains(_MOTIVE)).fill_null(False)


def is_motive(heading: str) -> bool:
    """Whether a column holds hate motives."""
    return bool(re.search(r"\b(?:bias|hate|motive|motivation)\b", words(heading)))


def is_sensitive(heading: str) -> bool:
    """Whether a column's name says that it holds such a thing."""
    plain = re.sub(r"\b(?:abusive|obscene|foul|threatening|profane) language\b", "", words(heading))
    return not is_motive(heading) and bool(_HEADINGS.search(plain) or states_trait(pl.Series([plain]))[0])


def is_outcome(heading: str) -> bool:
    """Whether a column holds what became of the case."""
    return bool(_OUTCOME.search(words(heading)))
