"""Tell a reply's thinking from its answer, and whether the thinking ever finished."""

import re
from collections.abc import Iterator

from dualcog_tasks.scorers.reply import Reply

_TAGS = "think|thinking|thoughts?|reason|reasoning|analysis|scratchpad|reflection|seed:think"
_OPENS = (
    rf"<(?:{_TAGS})>|◁think▷|\[THINK\]|<\|(?:begin_of_thought|START_THINKING|think)\|>"
    r"|<\|channel\|?>(?:analysis|thought)|<unused94>"
)
_CLOSES = (
    rf"</(?:{_TAGS})>|◁/think▷|\[/THINK\]|<\|(?:end_of_thought|END_THINKING|/think)\|>"
    r"|<\|channel\|>final(?:<\|message\|>)?|assistantfinal|<channel\|>|<unused95>"
)
# A tag that opens or closes a thinking block, in any model family's spelling: <think>, </think>, [THINK].
THINKING_MARK = re.compile(rf"(?P<opens>{_OPENS})|{_CLOSES}", re.IGNORECASE)
_MARK_START = re.compile(r"[<◁\[]")
ANSWER_TAG = re.compile(r"<(?:final_answer|answer|conclusion)>|<\|begin_of_(?:box|solution)\|>", re.IGNORECASE)
# A tag that closes the answer or the turn: </answer>, <|im_end|>.
END_TOKEN = re.compile(
    r"</(?:final_answer|answer|conclusion)>|<\|(?:end_of_\w{1,12}|im_end|endoftext|end|eot_id|return|end▁of▁sentence)\|>"
    r"|<(?:eos|end_of_turn|end_of_utterance|/s|turn\|)>",
    re.IGNORECASE,
)
# A text that starts with its answer, after at most a short lead-in: "{...", "The answer is B.", "2".
_OPENS_WITH_ANSWER = re.compile(
    r"(?i:[\s*#>`:：]|json\b|<answer>|<\|begin_of_box\|>|答案是?|here(?:'s| is)?\b"
    r"|(?:the|my|final|correct|answer|option|result|is)\b){0,24}+"
    r"(?:[{\[]|\(?[A-Z](?:[.):,*]|\s*+(?:\n|\Z|[(\[{-]))|\d++(?!\. ))"  # "1. " starts a list of steps
)
# Signs that the model was still deciding: "but", "let me check", a question mark.
_SECOND_THOUGHTS = re.compile(
    r"\b(?:but|however|maybe|might|perhaps|wait|hmm+|actually|let me|let's|guess|draft|unless|reconsider\w*"
    r"|(?:double-|re-?)?check\w*|verify\w*|I(?:'ll| (?:need|should|still|have to|must|will)))\b|\?|也许|等等|让我|但",
    re.IGNORECASE,
)
# Four words at the end of the text, with no full stop after them.
# Words, then one that no English sentence ends with.
_DANGLING = re.compile(r"[a-z]{2},? (?:the|an?|of|and|or|but|with|that|which|because|its|my|than|if|whether|as)\s*\Z")
_MID_SENTENCE = re.compile(r"(?:[^\W\d]+\s+){3}[a-z]+,?\s*\Z")


def _marks(text: str) -> Iterator[re.Match[str]]:
    """Yield what `THINKING_MARK.finditer` does. A search for a mark's first sign skips a long thought much faster."""
    if "assistantfinal" in text.lower():  # the one mark without a sign
        yield from THINKING_MARK.finditer(text)
        return
    end = 0
    for start in _MARK_START.finditer(text):
        if start.start() >= end and (mark := THINKING_MARK.match(text, start.start())):
            end = mark.end()
            yield mark


def split_thinking(text: str) -> tuple[str, bool]:
    """The text outside thinking blocks, and whether the last block was left open."""
    outside: list[str] = []
    position, thinking = 0, False
    for mark in _marks(text):
        if mark["opens"] and not thinking:
            outside.append(text[position : mark.start()])
        elif not mark["opens"] and not thinking:
            if position and not END_TOKEN.sub("", text[mark.end() : mark.end() + 80]).strip():
                return " ".join([*outside, text[position : mark.start()]]), False  # a stray tag after the answer
            outside.clear()  # the chat template opened the block, so all that came before was thinking
        position, thinking = mark.end(), bool(mark["opens"])
    rest = text[position:]
    if thinking and (tag := ANSWER_TAG.search(rest)) and END_TOKEN.search(rest, tag.end()):
        return rest[tag.start() :], False
    return " ".join(outside if thinking else [*outside, rest]), thinking


def shows_thinking(reply: Reply) -> bool:
    """Whether the host reported reasoning, or the text has a thinking block with something in it."""
    if reply.reasoned or (reply.from_reasoning and not reply.truncated):
        return True
    text, position, thinking = reply.text or "", 0, None
    for mark in _marks(text):
        # Text before a first mark that closes is thinking too: the chat template opened the block.
        if (thinking or (thinking is None and not mark["opens"])) and text[position : mark.start()].strip():
            return True
        position, thinking = mark.end(), bool(mark["opens"])
    return bool(thinking and text[position:].strip())


def leaves_thinking_open(text: str) -> bool:
    """Whether the last thinking tag in the text opens a block."""
    marks = list(_marks(text))
    return bool(marks and marks[-1]["opens"])


def is_cut_thought(reply: Reply) -> bool:
    """Whether the token limit ended the reply while the model was still thinking. Any answer in it is then a draft.

    Many chat templates open the thinking block themselves, so a thought may have no tag. An untagged text therefore
    counts as an answer only if it starts with one, and shows no second thoughts.
    """
    text = reply.text or ""
    if not reply.truncated:
        return False
    if reply.from_reasoning or not text.strip():
        return True
    if THINKING_MARK.search(text):
        return leaves_thinking_open(text) or not split_thinking(text)[0].strip()
    if reply.reasoned:  # the server took the thinking out, so it had finished
        return False
    return not _OPENS_WITH_ANSWER.match(text) or bool(_SECOND_THOUGHTS.search(text))


def cannot_end_here(text: str) -> bool:
    """Whether the text was surely cut off, because it stops after a word such as "the" or "because"."""
    return bool(_DANGLING.search(text[-40:])) and not re.search(r"(?:is|option|answer|choose) a\s*\Z", text[-40:])


def stops_mid_sentence(text: str) -> bool:
    """Whether the text ends in mid-sentence. It stands in for the stop reason where that is unknown."""
    return bool(_MID_SENTENCE.search(text[-120:]))
