"""Find which option a JSON value or a stretch of prose names."""

import re
from difflib import get_close_matches
from itertools import islice
from typing import Any

from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.scorers.diagnostic.fields import find_key, plain
from dualcog_tasks.scorers.diagnostic.notes import Context
from dualcog_tasks.scorers.diagnostic.vocabulary import direction_in, manoeuvre_in
from dualcog_tasks.scorers.diagnostic.wording import DOUBT, MUSING, NEGATION, REFUSAL, settle

OPTION_KEYS = tuple(
    "answeroptionid answeroptionids optionid optionids finalanswer answer answeroption answerid option "
    "options selectedoption selectedoptionid selectedoptions correctoption correctanswer choice choices "
    "selection selected letter direction position answers 答案 选项".split()
)
# A near miss of the asked key, in `plain` form: "ansoptionid", "predictedchoice".
_NEAR_KEY = re.compile(
    r"(?:ans\w{0,3}|selected|chosen|correct|predicted|best|final|relative|my)?(?:opt\w{0,5}|choice|answer|position|direction)"
    r"(?:ids?|label|letter|text)?"
)
_MAX_LABEL_CHARS, _MAX_CUES = 400, 100
# A value that starts with a letter, and the text after it: "Option B", "(b) Front-Left".
_LETTER_THEN_TEXT = re.compile(
    r"(?:(?:option|choice|answer|选项)[\s_:]*+)?[\s(\[*\"'<]*+([a-z])(?![a-z0-9'-])[\s)\]*\"'>.:,-]*+(.*)",
    re.IGNORECASE | re.DOTALL,
)
# A further letter right after the first: the " or C" of "B or C".
_MORE_LETTERS = re.compile(
    r"[\s)*\"']*+(?:,|/|&|\||or\b|and\b|或)[\s(*\"']*+(?:[Oo]ption )?([A-Z])(?![\w'’-])(?! [a-z]{2})"
)
# Markdown and punctuation between a cue and its letter: the ":** (" of "**Answer:** (B)".
_DECOR = r"[\s*_`\"'(\[:=>-]{0,12}+"
# Words that announce the answer, the firmest first: "final answer", "answer", "I choose", "option:".
_CUES = (
    r"final (?:answer|choice|option)|最终答案",
    r"answer(?:[ _]option)?(?:[ _]id)?|(?:correct|best|right|selected|chosen|my|likely) (?:option|choice|guess|match)"
    r"|option_id|答案|正确选项|\b(?:antwort|réponse|respuesta|resposta|risposta|ответ)|정답|答え|正解",
    r"\bI(?:'d|'ll| would| will)? (?:choose|chose|select|pick|go with|say|guess)|\bgoing with"
    r"|\blean(?:ing)? towards?|\b(?:that|which|this) leaves|\b(?:given by|is at)(?= option)|\bat position"
    r"|(?:corresponds to|matches|which is|therefore,?|thus,?|hence,?|\bso,?)(?= option)|选择"
    r"|(?:[故应]|因此|所以)选(?!择)",
    r"(?<!each )(?<!every )(?:option|choice|selection)(?=[*]{0,2} ?[:=](?!\s*\n))|选项(?=[:是为])"
    rf"|conclusion(?={_DECOR}[A-H][*)]{{0,3}}+(?:[.,\n]|\Z))",
)
# Each cue with all that leads up to the letter: "the answer is option ".
_STATEMENTS = [
    re.compile(
        rf"(?:{cue}){_DECOR}(?:(?:ist?|would be|should be|must be|est?|[éè是为は은]){_DECOR})?"
        rf"(?:(?:option|选项){_DECOR})?",
        re.I,
    )
    for cue in _CUES
]
# A lone capital, or a small letter that ends its clause: "B", "b.".
_LETTER = re.compile(r"[A-Z](?![A-Za-z0-9]|['’-][A-Za-z])|[a-z](?=[*\"')\]]{0,3}+(?:[.,;\n]|\Z))")
# "A" or "I" as an English word ("A building", "I think"), but not as an option ("A because").
_ARTICLE = re.compile(r"[AI] (?!is\b|because\b|since\b|as\b|with\b|and\b|or\b|bbox\b|box\b|at\b|which\b)[a-z]")
# An open condition before a cue, which then states nothing: "If it faced north, the ".
_SUPPOSITION = re.compile(r"\b(?:[Ii]f|[Uu]nless|Had|Were|Otherwise)\b(?! I had to)[^.;\n]*+\Z")
# An option that is called right: "B is correct", "B (Left) is the best", or a line "B. Left" that ends with a tick.
_PRAISED = re.compile(
    r"\b([A-H])(?:[)*]{0,3}+(?: \([^()\n]{0,40}+\))? is (?:the )?(?:correct|right|best|answer)\b"
    r"|[.):][ *]{1,3}+[\w-]++(?: \d)?[ *]{0,3}+[✅✓✔])"
)
# A line that starts with an option's letter: "B. Left", "**Option C**".
_LINE_OF_A_LETTER = re.compile(
    r"^[ \t(*#`\"'\[-]{0,8}+(?:(?:Option|Choice) \(?)?([A-H])"
    r"(?=[*`\"']{0,3}+(?:[.:,;)\]]|[ \t]{0,8}+(?:$|[<\[({\d-]|(?i:bbox|box)\b)))",
    re.MULTILINE,
)
# Words that lead up to a direction: "is located to the ", "fly ".
_PLACED = re.compile(
    r"\b(?:(?:is|am|are|lies|located|positioned|I'm)(?: (?:located|positioned))? (?:at|on|to|in)|(?:is|am"
    r"|are)(?= behind)|fly|move|(?:looking|viewing|seeing|facing)(?: [a-z]+){0,3} from|(?:position|direction)\**:\**)"
    r"(?: (?:to|towards?))?(?: (?:the|my|its|your))? [*\"]{0,2}+",
    re.IGNORECASE,
)
# "(B)" or "(option B)" after a word, or "option B" as what something is or matches.
_IN_A_SENTENCE = re.compile(
    r"(?<=[\w*\"] )\((?:[Oo]ption |[Cc]hoice )?([A-H])\)"
    r"|\b(?:is|be|in|to|with|matches|fits|means|giving|gives|i\.e\.,?|namely) \**(?:[Oo]ption|[Cc]hoice) \(?([A-H])\b"
)
# A whole reply such as "The landmark is in image 3."
_PICKED_PICTURE = re.compile(r"[a-z ]{1,40}? is (?:in |shown in )?(image \d)\.?", re.IGNORECASE)


def option_key(fields: dict[str, Any]) -> str | None:
    """The key of a JSON object that holds the chosen option: a known key, or a near miss of the asked one."""
    if known := find_key(fields, OPTION_KEYS):
        return known
    texts = [key for key in fields if isinstance(fields[key], str)]
    near = [key for key in texts if _NEAR_KEY.fullmatch(plain(key))]
    near += get_close_matches("answer_option_id", [key for key in texts if len(key) < 30], n=1, cutoff=0.85)
    # A detection's label is the landmark's name, unless it starts as an option does.
    near += [key for key in texts if key == "label" and re.match(r"[A-H](?:[.):]|\Z)", fields[key])]
    return next(iter(near), None)


def option_id(value: Any, context: Context) -> str | None:
    """The option that a JSON value names, by its letter, its text or both."""
    if isinstance(value, dict) and (key := find_key(value, (*OPTION_KEYS, "id", "label", "text", "value"))):
        context.note("other_shape")
        value = value[key]
    question = context.question
    if not isinstance(value, str) or len(value) > _MAX_LABEL_CHARS:
        context.note("invalid_option")
        return None
    offered = () if question.open_ended else question.labels
    if value in offered:
        return value
    lettered = _LETTER_THEN_TEXT.fullmatch(value.strip())
    if lettered and lettered[1].upper() in offered and not _is_article(value.strip(), context):
        letter = lettered[1].upper()
        if _has_more_letters(value.strip(), lettered.end(1), context) or _by_label(lettered[2], context) not in (
            None,
            letter,
        ):
            context.note("ambiguous")
            return None
        context.note("option_spelling")
        return letter
    found = _by_label(value, context)
    if not (found and question.open_ended):  # words are what an open question asks for
        context.note("option_text" if found else "invalid_option")
    return found


def _has_more_letters(text: str, end: int, context: Context) -> bool:
    """Whether another option's letter follows the one that ends at `end`, as in "B or C"."""
    more = _MORE_LETTERS.match(text, end)
    return bool(more and re.match(f"[{context.letters}]", more[1]))


def _is_article(text: str, context: Context) -> bool:
    """Whether the "A" that starts `text` is the article, and not option A followed by its label."""
    return _ARTICLE.match(text[:1].upper() + text[1:]) is not None and _by_label(text[2:], context) != text[0]


def _by_label(text: str, context: Context) -> str | None:
    """The one option that `text` names by its label, if there is exactly one."""
    wanted, question = plain(text), context.question
    labels = {option: plain(label) for option, label in question.labels.items() if label}
    matches = [option for option, label in labels.items() if label == wanted]
    if not matches and wanted and not NEGATION.search(text) and not re.search(r"\bor\b", text):
        if context.reader.has_one_option:
            short = question.open_ended or len(text.split()) <= 4
            named = plain(direction_in(text) or "") if short else ""
            matches = [option for option, label in labels.items() if label == named]
        elif question.open_ended:
            matches = [option.id for option in question.options if option.label == manoeuvre_in(text)]
        elif len(text.split()) > 1:
            matches = [option for option, label in labels.items() if wanted in label or label in wanted]
    return matches[0] if len(matches) == 1 else None


def stated_options(text: str, context: Context) -> list[tuple[int, int, str | None]]:
    """The (start, end, option id) of each place where the prose states its answer.

    Only the firmest kind of cue that occurs counts. The id is None for a hedge, or a letter that was not offered.
    """
    for statement in _STATEMENTS:
        mentions = []
        for cue in statement.finditer(text):
            supposed = _SUPPOSITION.search(text, max(0, cue.start() - 160), cue.start())
            if (
                not supposed
                and not NEGATION.search(_clause_before(text, cue.start(), 24))
                and (named := _option_at(text, cue.end(), context))
            ):
                mentions.append((cue.start(), *named))
        if mentions:
            return mentions
    return []


def _clause_before(text: str, position: int, reach: int) -> str:
    """The clause that leads up to `position`, at most `reach` characters of it.

    A comma ends a clause, except in a list of letters.
    """
    return re.split(r"[.;\n]|(?<![A-H]),|\bbut\b", text[max(0, position - reach) : position])[-1]


def _option_at(text: str, position: int, context: Context) -> tuple[int, str | None] | None:
    """The (end, option id) of the option that is named at `position`, or None if none is.

    The id is None for a hedge, or a letter that was not offered.
    """
    question = context.question
    letter = None if question.open_ended or _ARTICLE.match(text, position) else _LETTER.match(text, position)
    if letter:
        offered = letter[0].upper() in question.labels
        return letter.end(), letter[0].upper() if offered and not _has_more_letters(
            text, letter.end(), context
        ) else None
    words = re.split(r"[.,;:\n(\[<{]| of | side\b| with | because ", text[position : position + 80], maxsplit=1)[0]
    found = _by_label(words, context)
    return (position + len(words), found) if found else None


def option_in_prose(text: str, context: Context) -> str | None:
    """The id of the option that the prose gives as its answer, or None if it gives none or several."""
    mentions = stated_options(text, context)
    if not mentions and not DOUBT.search(text):
        mentions = _implied_options(text, context)
    if mentions and mentions[-1][2] is None:
        context.note("ambiguous" if _has_more_letters(text, mentions[-1][1], context) else "invalid_option")
    return settle(mentions, text, context)


def _implied_options(text: str, context: Context) -> list[tuple[int, int, str | None]]:
    """The (start, end, option id) mentions in prose that never announces its answer.

    It tries in turn: a bare letter, "B is correct", a line that starts with a letter, a letter inside a sentence, a
    label alone on the first line, and a direction in a sentence such as "the drone is to the left".
    """
    question = context.question
    offered = () if question.open_ended else question.labels
    if (letter := text.strip(" \n()[].*\"'").upper()) in offered:
        return [(0, len(text), letter)]
    for pattern in (_PRAISED, _LINE_OF_A_LETTER):
        found = [match for match in pattern.finditer(text) if match[1] in offered]
        if pattern is _PRAISED:
            found = [match for match in found if not NEGATION.search(_clause_before(text, match.start(), 60))]
        if found:
            rejected = pattern is _LINE_OF_A_LETTER and re.match(
                r"[^\n]{0,40}?\b(?:is (?:not|wrong|incorrect)|isn't)",
                text[found[-1].end() : found[-1].end() + 60],
            )
            hedged = _has_more_letters(text, found[-1].end(), context)
            return [(m.start(), m.end(), None if rejected or hedged else m[1]) for m in found]
    if passing := _passing_mentions(text, context):
        return passing
    first_line = re.split(r"[\n\[(<:]|, ", text[:200], maxsplit=1)[0]
    if len(first_line.split()) <= 2 and (alone := _by_label(first_line, context)):
        return [(0, len(first_line), alone)]
    picked = _PICKED_PICTURE.fullmatch(text) if context.reader.options_are_pictures else None
    if picked and not (NEGATION.search(text) or REFUSAL.search(text)) and (label := _by_label(picked[1], context)):
        return [(0, len(text), label)]
    if REFUSAL.search(text) or not any(option.label in DIRECTIONS for option in question.options):
        return []
    placed = [(cue, _option_at(text, cue.end(), context)) for cue in islice(_PLACED.finditer(text), _MAX_CUES)]
    # Where the landmark lies in the picture does not say where the drone is.
    return [
        (cue.start(), *named)
        for cue, named in placed
        if named
        and not re.match(r"[^.\n]{0,12}? of (?:the )?(?:image|frame|picture|view)", text[named[0] : named[0] + 40])
        and not NEGATION.search(text[max(0, cue.start() - 16) : cue.start()])
        and _is_about(context.reader.subject, text[max(0, cue.start() - 40) : cue.end()])
        and _is_taken_from(context.reader.origin, text[cue.end() : cue.end() + 100])
    ]


def _passing_mentions(text: str, context: Context) -> list[tuple[int, int, str | None]]:
    """The options that sentences name in passing, as in "on the left (option B)", if they are all the same one."""
    offered = () if context.question.open_ended else context.question.labels
    mentions: list[tuple[int, int, str | None]] = []
    for match in islice(_IN_A_SENTENCE.finditer(text), _MAX_CUES):
        letter, before = match[1] or match[2], _clause_before(text, match.start(), 120)
        sentence = before + re.split(r"[.;\n]|, | because ", text[match.start() : match.end() + 60])[0]
        if letter in offered and not NEGATION.search(sentence):
            named = _by_label(" ".join(before.split()[-2:]), context) if match[1] else None
            unsure = MUSING.search(sentence) or _SUPPOSITION.search(text, max(0, match.start() - 160), match.start())
            is_firm = named in (None, letter) and not unsure and not _has_more_letters(text, match.end(), context)
            mentions.append((*match.span(), letter if is_firm else None))
    if len({option for _, _, option in mentions}) > 1:  # a walk through the options, with no conclusion
        return [(*mentions[-1][:2], None)]
    return mentions


def _is_taken_from(origin: str, words: str) -> bool:
    """Whether the direction that starts `words` is relative to `origin`, unlike "in front of the school"."""
    other = re.match(r"[^.,;\n]{0,24}?\b(?:of|behind) (?:the|an?) ([^.,;\n]*+)", words)
    return not other or bool(re.search(origin, other[1], re.IGNORECASE))


def _is_about(subject: str, words: str) -> bool:
    """Whether the last sentence of `words` names the subject."""
    return bool(subject and re.search(subject, re.split(r"[.\n]", words)[-1], re.IGNORECASE))
