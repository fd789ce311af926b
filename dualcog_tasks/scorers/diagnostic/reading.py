"""Read a reply tolerantly. Where it could mean two things, read nothing: inventing is worse than missing."""

from dataclasses import replace

from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.item import Question
from dualcog_tasks.scorers.diagnostic.candidates import collect
from dualcog_tasks.scorers.diagnostic.choosing import choose
from dualcog_tasks.scorers.diagnostic.cleanup import END_CHARS, answer_text
from dualcog_tasks.scorers.diagnostic.notes import ABSTENTIONS, REPAIRS, Context, Reader
from dualcog_tasks.scorers.diagnostic.wording import REFUSAL
from dualcog_tasks.scorers.reply import Reading, Reply
from dualcog_tasks.scorers.thinking import cannot_end_here, is_cut_thought


def read_diagnostic(
    reply: Reply, question: Question, reader: Reader, *, model: str = "", box_format: str = "auto"
) -> Reading:
    """Read a reply tolerantly, naming each repair and each reason to abstain. It never sees the ground truth."""
    if reply.text is None:
        return Reading(failed=True)
    if reply.is_too_long:
        return Reading(failed=True, abstentions=("too_long",))
    context = Context(reader, question, model, box_format)
    answer = Answer()
    # A file of predictions may not say why a reply ended, but its last words can show that it was cut.
    if is_cut_thought(replace(reply, truncated=True) if cannot_end_here(reply.text) else reply):
        context.note("unfinished_thinking")
    elif not reply.text.strip():
        context.note("empty")
    elif text := answer_text(reply.text, context):
        answer = choose(collect(text, context), reply.truncated, context)
    abstentions = tuple(note for note in context.notes if note in ABSTENTIONS)
    if not answer and not abstentions:
        abstentions = ("refusal" if REFUSAL.search(reply.text[:END_CHARS]) else "no_answer",)
    repairs = tuple(note for note in context.notes if note in REPAIRS) if answer else ()
    unseen = context.null_box and bool(answer) and not answer.box and "ambiguous" not in abstentions
    return Reading(
        answer, repairs=repairs, abstentions=abstentions, box_numbers=context.box_numbers, says_unseen=unseen
    )
