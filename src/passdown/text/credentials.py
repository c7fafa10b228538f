"""Spotting credentials, and identity and card numbers.

Every pattern starts at a literal or at the edge of a token, and repeats possessively or within a bound, so
the time taken is linear in the text.
"""

import re
from collections.abc import Iterator

from stdnum import luhn
from stdnum.iso7064 import mod_11_2, mod_97_10

from passdown.text.words import UNSPACED

MASK = "[credential removed]"

Span = tuple[int, int]

# Keys that name their issuer. The body must also look random: "sk-learn-compatible-estimators" is no key.
_ISSUED = re.compile(
    r"""(?<![\w-])(?:
        (?:sk|pk|rk|ak)-|(?:sk|rk|whsec|pdk|gsk|hf|r8|npm|dop_v1|shpat|shpss|lin_api|ntn|sbp|pat)_
      | gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|xai-|pypi-|pplx-|tvly-|nvapi-|dckr_pat_|GOCSPX-
      | AIza|ya29\.|hvs\.|SG\.(?=[\w-]{16,32}\.)|AGE-SECRET-KEY-
    )(?P<body>[\w-]{8,}+(?:\.[\w-]{16,}+)*+)""",
    re.ASCII | re.VERBOSE,
)
_UNMISTAKABLE = re.compile(
    r"""(?<![\w-])(?:
        (?:AKIA|ASIA)[A-Z0-9]{16}\b                                  # AWS
      | (?:LTAI|AKID)[A-Za-z0-9]{12,40}\b                            # Alibaba and Tencent clouds
      | (?:gh[pousr]_|github_pat_|pdk_|sk_live_|sk_test_|sk-ant-|sk-proj-|xox[abeprs]-)[\w-]{20,}+
      | eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+                           # a JSON web token
      | \d{8,10}:AA[\w-]{30,}+                                       # a Telegram bot
      | (?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|open\.feishu\.cn/[\w/-]{1,30}/hook)
        /[\w/-]{20,}+
    )""",
    re.ASCII | re.VERBOSE,
)
# A key whose closing line was cut off is masked to the end of the text.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=[\s\\n]{0,20}[\w+/-]{4}[\w+/:=.-])"
    r".*?(?:-----END [A-Z0-9 ]{0,40}-----|\Z)",
    re.DOTALL,
)
# Places where only a credential can stand, so that even a dictionary word is one.
_IN_A_SLOT = re.compile(
    r"""://[^\s/:@]{0,100}+:(?P<url>[^\s/]{1,200})@(?=[\w\[])
      | \bcurl\b[^\n]{0,200}?\ (?:-u|--user)\ ["']?[^\s:]{1,100}+:(?P<curl>[^\s"']{1,200}+)
      | \b(?:mysql(?:dump)?\b[^\n]{0,200}?\ -p|sshpass\ -p\ ?)["']?(?P<flag>[^\s"']{3,200}+)
      | \bidentified\ by\ '(?P<sql>[^'\n]{1,200}+)'""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_HEADER = re.compile(
    r"\b(?:bearer|authorization[\"']?: ?[\"']?(?:basic|token)) {1,3}(?P<value>[\w.~+/=-]{8,}+)",
    re.ASCII | re.IGNORECASE,
)

_MARKUP = r"(?:[*_`~]{1,3}|</?[a-z]{1,6}>)"  # Markdown's or HTML's, around a label or a value
_PUNCTUATION = r"\u2010-\u2027\u3000-\u303f\uff01-\uff0f\uff1a-\uff1f\u00a0«»،؛।"  # beyond ASCII
_SPACED = rf"""[^\s"'`{_PUNCTUATION}{UNSPACED}]"""  # a character of a value, in any script that has spaces
# A name, a link and a value: `DB_PASSWORD=…`, "the password for staging is …", "密码是 …".
_LABELLED = re.compile(
    rf"""(?:
        (?P<password>pass(?:word|wd|phrase|code)|(?<![a-z])pwd?|(?<=[_.])pass|密码|密碼|口令)
      | (?P<pin>(?<![a-z])(?:(?-i:PIN)|(?<=my\ )pin|(?<=card\ )pin|cv[vc]2?)(?:\ ?(?:code|number|码))?|安全码)
      | secret(?:[_ -]?key(?:_base)?)?|token|credentials?|密钥|秘钥|私钥|令牌|授权码
      | (?:api|access|private|auth|signing|encryption|licen[cs]e|master|account|app|recovery)[_ -]?key
      | (?<=_)key
    )(?![a-z])(?:{_MARKUP}{{1,2}}(?![a-z0-9])|[】」）])?
    (?:
        (?P<assigned>["']?\ {{0,3}}(?::=|=>|=(?!=)|[:：])|(?<=--password)\ |(?<=--token)\ )
      | (?P<cell>\ {{0,30}}+\|\ {{0,30}}+)
      | (?:\ (?:for|to|of|on|at)(?:\ [^\s,;]{{1,60}}+){{1,5}}?)?
        (?P<said>(?:\ (?:is|was|has\ been|to)|['’]s)(?:\ (?:now|still|just|(?:changed|reset|set)\ to))?(?::|\ )
          | \ (?:changed|reset|set)\ to\ |:
          | \ ?(?:现在|已经?|还|就|都|也|默认|统一){{0,2}}
            (?:是|为|[改换设][成为]了?|设置[成为]|重置[成为]|用的是|用)[:：]?)
      | \ ?
    )
    (?:(?:[*_]{{1,3}}+|</[a-z]{{1,6}}>)(?=\s|</?[a-z]|(?<=\*\*)[^\s*]))?\s{{0,3}}
    (?P<emphasis>(?:\*\*|</?(?:b|i|em|strong|code|td)>){{1,2}})?(?P<quote>["'`“‘「])?
    (?=(?P<value>(?(quote)[^\n"'`”’」]{{1,200}}+|[{UNSPACED}]{{0,8}}+(?:(?!</|\*\*(?!\S)){_SPACED}){{1,200}}+)))""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
# "Password" and "key" in the other main languages. Their grammar is not read: the value must look like one.
_FOREIGN_LABEL = re.compile(
    r"""passwort|kennwort|wachtwoord|mot\ de\ passe|contrase[ñn]a|\bclave\b|\bsenha|palavra-passe|parola\b|hasło
      | \bhesl[oa]|lösenord|passord|adgangskode|salasana|jelsz[óa]|şifre|kata\ sandi|kata\ laluan|mật\ khẩu|nenosiri
      | парол[ьяе]|κωδικός|סיסמ[הא]|كلمة\ (?:ال)?(?:مرور|سر)|رمز\ عبور|گذرواژه|پاس\ ?ورڈ|पासवर्ड|পাসওয়ার্ড|கடவுச்சொல்
      | รหัสผ่าน|パスワード|暗証番号|비밀번호|패스워드|(?P<english>password)
      | (?P<key>schlüssel|\bclé(?:\ d.api)?|\bchave|\bchiave|ключ|токен|キー|トークン|토큰)""",
    re.IGNORECASE | re.VERBOSE,
)
_FOREIGN_REACH = 60  # characters after such a label in which its value begins
_FOREIGN_WORD = re.compile(rf"(?!\*)(?:(?![<>:=|]|\*\*){_SPACED})++")
_ADDRESS = re.compile(r"\.[a-z]{2,6}(?:#L\d{1,6})?$")  # of a mailbox, a host or a file
_SENTENCE_END = re.compile(r"[.!?] |[\n。！？]")
_SEED_PHRASE = re.compile(
    r"(?:(?:seed|recovery|mnemonic) (?:phrase|words)|助记词) ?(?:is|are|是|为)?[:：]? ?[\"“]?"
    r"(?P<value>(?!(?:\w{1,12} ){0,11}(?:the|and|with|for) )[a-z]{3,8}(?: [a-z]{3,8}){11,23})\b",
    re.ASCII | re.IGNORECASE,
)
_PASSPHRASE = re.compile(
    r"\bpass(?:phrase|word) is (?P<value>(?!(?:\w{1,12} ){0,7}(?:the|and|with|for|not|too|[a-z]{1,2}|\w{2,12}ed)\b)"
    r"[a-z]{3,12}(?: [a-z]{3,12}){3,7})(?=[.,]|$)",
    re.ASCII | re.IGNORECASE | re.MULTILINE,
)
# What stands where a credential would, and is none: a variable, a call, a path, an address, a blank to fill.
_STAND_IN = re.compile(
    r"""\$[{(]|\$[A-Za-z_]+$|%\w+%$|%[s(]|[<{\[]|[~.]{0,2}/[\w.-]{1,24}(?:/|$)|[a-z]{2,10}://|[a-z]:\\
      | [a-z_][a-z_.]*(?:\d{0,3}\(|\[)|[a-z_]+(?:\.[a-z_]+)+$|(?-i:[A-Z]+\d?(?:_[A-Z]+\d?)+)$
      | [\w./-]+\.(?:json|ya?ml|toml|txt|env|pem|key|md|kdbx)$
      | (?:your|my|the)[_-][a-z_-]+$|(?:\w{1,8}[_-])?(?:[*x•._-]{3,}|…)$""",
    re.IGNORECASE | re.VERBOSE,
)
# Names and measures that have a digit in them.
_TECHNICAL = re.compile(
    r"""(?:1password|argon2\w{0,2}|pbkdf2|(?:sha|md|aes|rsa|[hre]s|base|utf|sm|ed|oauth|auth)-?\d{1,5}|k8s|2fa
      | \d{1,4}(?:-\d{1,4})?\+?-?(?:[kmhds]|chars?|characters?|digits?|bits?|bytes?|days?|hours?|min\w*)
      | \d{1,3}(?:[-~]\d{1,3})?\+?|\d{4}-\d\d-\d\d)(?:-[a-z]+\d*)*""",
    re.IGNORECASE | re.VERBOSE,
)
# Words with a number, such as `color-primary-500`. Under a label other than "password", that is a name.
_NAME = re.compile(
    r"""[$-]{0,2}(?=.{0,40}?(?:[a-z][A-Z]|[-_./]))
        (?:(?:[A-Za-z][a-z]{1,15}+[-_./]?){1,6}+\d{1,3}|(?:[a-z]{1,15}+[-_./]){1,6}+v?\d{1,4})
        (?:[-_./][a-z]{1,15}|[-_./]\d{1,3})*""",
    re.VERBOSE,
)
_ABBREVIATION = re.compile(r"(?<![^-_./])[a-z]{1,5}\d{1,2}[a-z]?(?=[-_./])")  # as a part of one: k8s, s3, i18n
_CONSONANTS = re.compile("[b-df-hj-np-tv-xz]{5}", re.IGNORECASE)  # No word has so many in a row.
# Words that describe a password rather than spell it. Regular adjectives and participles go by their ending.
_DESCRIPTION = re.compile(
    r"""[a-z-]+(?:ed|ing|ly|ble|ive|ory|al|less|where|ent|ure)|(?:in|un|non-?)?(?:correct|valid|safe|known|set)
      | wrong|right|weak|strong|long|longer|short|shorter|empty|blank|fine|good|okay|same|easy|hard|simple|gone
      | lost|kept|sent|held|there|here|mine|yours|ours|private|public|random|unique|hidden|written|forgotten
      | stolen|broken|shown|given|plain|plaintext|complex|temporary|necessary|ready|stale|fake|too|bad|old|new
      | none|null|nil|true|false|yes|str|string|bytes|text|bool|boolean|varchar|secretstr|password|secret|env
      | bcrypt|scrypt|bitwarden|keepass(?:xc)?|lastpass|keychain|vault|ask|see|use|the|that|this|what|not""",
    re.IGNORECASE | re.VERBOSE,
)
_ENVIRONMENT_VARIABLE = re.compile(r"(?!KEY)[A-Z_]+=")
_UNSPACED_START = re.compile(f"^[{UNSPACED}]+")
_ENDS_THE_CLAUSE = re.compile(r"[\"'`”’」]|\*\*|</|[ \t]{0,9}(?:[\r\n，。；！]|\Z)| (?:and|but|so) ")

_CHINESE_ID = re.compile(r"(?<![\w.])[1-9]\d{5} ?(?:19|20)\d{6} ?\d{3}[\dX](?!\w)", re.ASCII | re.IGNORECASE)
_CARD = re.compile(
    r"(?<![\w.-])[2-6]\d{3}(?:\d{11,15}|(?:[ -]\d{4}){3}(?:[ -]\d{3}\b)?|[ -]\d{6}[ -]\d{5})(?!\w|-\w)", re.ASCII
)
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b", re.ASCII)
_SOCIAL_SECURITY = re.compile(r"(?<![\w-])(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}(?![\w-])", re.ASCII)
# A number that the text itself calls an identity or card number needs no checksum: it may be mistyped.
_NAMED_NUMBER = re.compile(
    r"""(?:\b(?:passport|ssn|social\ security|national\ (?:insurance|id)|driv(?:er['’]?s|ing)\ licen[cs]e
            |(?:id|identity|credit|debit|bank)\ card|card\ (?:number|no)|bank\ account|tax\ id|nhs\ number|iban)\b
        |身份证|护照|驾照|驾驶证|社保[号卡]|医保卡|银行卡|信用卡|储蓄卡|工资卡|银行账[号户]|卡号|通行证)
        (?:\ ?(?:number|no\b\.?|is|号码?|是|为|[:：#])){0,4}\ ?+(?!\d{4}-\d\d-\d\d\b)[a-z]{0,2}(?:[ -]?\d){6}""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)


def holds_credential(text: str) -> bool:
    return next(_credentials(text), None) is not None


def mask(text: str) -> str:
    """The text with each credential replaced by `MASK`, and everything else as it was."""
    pieces: list[str] = []
    position = 0
    for start, end in sorted(_credentials(text)):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def distinctive(text: str) -> set[str]:
    """The text's credentials that are no ordinary word, and so can be known again without their label."""
    values = (text[start:end].strip("`") for start, end in _credentials(text))
    return {each for each in values if len(each) >= 8 and re.search(r"\d", each) and re.search("[A-Za-z]", each)}


def holds_identity_number(text: str) -> bool:
    """Whether the text has the number of an identity document, a payment card or a bank account."""
    checked = [(_CHINESE_ID, mod_11_2.is_valid), (_CARD, luhn.is_valid), (_IBAN, _is_iban)]
    return bool(_NAMED_NUMBER.search(text) or _SOCIAL_SECURITY.search(text)) or any(
        is_valid(re.sub("[ -]", "", number).upper()) for shape, is_valid in checked for number in shape.findall(text)
    )


def _credentials(text: str) -> Iterator[Span]:
    for pattern in (_UNMISTAKABLE, _PRIVATE_KEY):
        yield from (found.span() for found in pattern.finditer(text))
    yield from (found.span() for found in _ISSUED.finditer(text) if _is_key_body(found["body"]))
    for pattern in (_SEED_PHRASE, _PASSPHRASE):
        yield from (found.span("value") for found in pattern.finditer(text))
    yield from (found.span("value") for found in _HEADER.finditer(text) if _looks_random(found["value"]))
    for found in _IN_A_SLOT.finditer(text):
        slot = found.lastindex or 0
        if not _STAND_IN.match(found[slot]) and found[slot].lower() not in {"pass", "password", "pwd"}:
            yield found.span(slot)
    for found in _LABELLED.finditer(text):
        value = found["value"] if found["quote"] else found["value"].rstrip(".,;:)")
        if _is_credential(value, found):
            yield found.start("value"), found.start("value") + len(value)
    for found in _FOREIGN_LABEL.finditer(text):
        yield from _value_after(found)


def _value_after(label: re.Match[str]) -> Iterator[Span]:
    """The further a word stands from the label, the more it must look like a password."""
    text, start = label.string, label.end()
    for word in _FOREIGN_WORD.finditer(text, start, start + _FOREIGN_REACH + 200):
        between, value = text[start : word.start()], word[0].rstrip(".,;)")
        if len(between) > _FOREIGN_REACH or _SENTENCE_END.search(between):
            return
        if len(value) < 6 or _STAND_IN.match(value) or _TECHNICAL.fullmatch(value) or _ADDRESS.search(value):
            continue
        digits, ends_clause = sum(map(str.isdigit, value)), value != word[0] or _ends_clause(text, word.end())
        has_symbol = bool(digits and re.search("[!@#$%^&*+]", value) and any(map(str.isalpha, value)))
        is_mixed = digits > 1 and value not in (value.lower(), value.upper())
        gap = sum(any(map(str.isalpha, each)) for each in re.sub(_MARKUP, "", between).split()[between[:1] != " " :])
        is_assigned = between and not gap and re.search("[:：=]", between) and ends_clause
        is_near = digits and between and (not gap or (gap == 1 and ends_clause))
        is_quoted = gap <= 1 and between[-1:] in ('"', "„", "“", "«", "「") and not value.islower()
        is_password = has_symbol or (not label["english"] and (is_mixed or is_assigned or is_near or is_quoted))
        if (gap <= 2 and len(value) >= 20 and _looks_random(value)) if label["key"] else is_password:
            yield word.start(), word.start() + len(value)
            return


def _ends_clause(text: str, position: int) -> bool:
    return _ENDS_THE_CLAUSE.match(text, position) is not None


def _is_credential(value: str, label: re.Match[str]) -> bool:
    """Whether what follows a word such as "password" is the thing itself, and not talk about it."""
    if label["pin"]:
        return value.isdigit() and 3 <= len(value) <= 8
    if len(value) < 4 or _STAND_IN.match(value) or _TECHNICAL.fullmatch(value):
        return False
    if not label["quote"] and (spaced := _UNSPACED_START.sub("", value)) != value:
        # With no spaces, only digits at the end of the clause tell a value from the words that go on about it.
        is_linked = label["password"] and (label["assigned"] or label["said"])
        has_digits = sum(map(str.isdigit, spaced)) >= 3 or re.search(r"\d[!@#$^&*]", spaced)
        has_number = has_digits and not (_TECHNICAL.fullmatch(spaced) or _STAND_IN.match(spaced))
        return bool(is_linked and has_number and _ends_clause(label.string, label.end("value")))
    if not label["password"]:
        if _ENVIRONMENT_VARIABLE.match(label[0]) and len(value) >= 8 and not _DESCRIPTION.fullmatch(value):
            return True
        if (label["said"] or label[0].lower().startswith("token")) and _is_name(value):
            return bool(_CONSONANTS.search(value))
        return len(value) >= (8 if label["assigned"] or label["said"] else 20) and _looks_random(value)
    if not (label["assigned"] or label["said"]):
        return len(value) >= 6 and " " not in value and any(map(str.isdigit, value))
    if " " not in value and re.search(r"[\d!@#$%^&*+].|.[\d@#$%^&*+]", value):
        return True
    if _DESCRIPTION.fullmatch(value.rstrip("!?")) or value.endswith("?"):
        return False
    if label["quote"] or "=" in (label["assigned"] or ""):
        return True
    return value != label["value"] or _ends_clause(label.string, label.end("value"))


def _is_name(value: str) -> bool:
    """Beside a real word, an abbreviation or two count as words."""
    has_word = re.search("[a-z]{4}", value)
    return bool(_NAME.fullmatch(_ABBREVIATION.sub("word", value, count=2) if has_word else value))


def _looks_random(value: str) -> bool:
    if " " in value or _STAND_IN.match(value) or re.fullmatch(r"[\d,._-]{1,15}", value):
        return False
    several_digits = sum(map(str.isdigit, value)) >= 3
    restless_case = len(re.findall(r"[a-z][A-Z0-9]|[0-9][A-Za-z]", value)) >= max(3, len(value) // 6)
    return several_digits or restless_case or bool(re.search("[a-zA-Z]{24}", value))


def _is_key_body(body: str) -> bool:
    return len(body) >= 12 and _looks_random(body)


def _is_iban(number: str) -> bool:
    """By the checksum alone, since the list of countries that use IBANs keeps growing."""
    return len(number) >= 15 and mod_97_10.is_valid(number[4:] + number[:4])
