"""The quiz's HTTP interface."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from pydantic import BaseModel, Field

from dualcog_tasks.pages.quiz.session import QuizSession
from dualcog_tasks.pages.server import make_app, media_response


class _Submission(BaseModel):
    answer: dict[str, Any] | None  # null skips the item
    seconds: Annotated[float, Field(ge=0, le=1e9)]


class _Person(BaseModel):
    name: Annotated[str, Field(max_length=50)]


def _progress(session: QuizSession) -> dict[str, Any]:
    plan = session.plan
    return {"quiz_id": plan.quiz_id, "name": plan.name, "states": session.states(), "saved_at": session.last_saved_at}


def quiz_app(first: QuizSession, session_of: Callable[[str], QuizSession] | None = None) -> FastAPI:
    """Return the web app that shows one person's items at a time, and saves their answers.

    `session_of` returns the session of a name. With it, the page can hand over from `first` to another person.
    """
    current = first

    def this_quiz(quiz_id: str) -> QuizSession:
        """Refuse a tab that was left open on another person's quiz, so that it neither gets nor saves answers."""
        if quiz_id != (session := current).plan.quiz_id:
            raise HTTPException(409, "this tab shows another quiz than the one that is running; reload it")
        return session

    router = APIRouter(prefix="/api")
    item_path, of_this_quiz = "/{quiz_id}/items/{number}", Depends(this_quiz)

    @router.get("/progress")
    def progress() -> dict[str, Any]:
        return _progress(current)

    if session_of:

        @router.post("/person")
        async def hand_over(person: _Person) -> dict[str, Any]:  # async: a file's lock belongs to its thread
            nonlocal current
            current = session_of(person.name.strip())
            return _progress(current)

    @router.get(item_path)
    def view(number: int, session: Annotated[QuizSession, of_this_quiz]) -> dict[str, Any]:
        return session.view(number)

    @router.get(item_path + "/files/{place}")
    def file(number: int, place: int, request: Request, session: Annotated[QuizSession, of_this_quiz]) -> Response:
        files = session.request(number).files()
        if not 0 <= place < len(files):
            raise HTTPException(404, f"item {number} has no file {place}")
        return media_response(request, files[place].content, files[place].mime)

    @router.post(item_path)
    def save(number: int, submission: _Submission, session: Annotated[QuizSession, of_this_quiz]) -> dict[str, Any]:
        session.save(number, submission.answer, submission.seconds)
        return _progress(session)

    return make_app(router, Path(__file__).with_name("static"))
