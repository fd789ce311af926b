"""The quiz's HTTP interface."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from pydantic import BaseModel, Field

from dualcog_tasks.pages.quiz.session import QuizSession
from dualcog_tasks.pages.server import make_app, media_response


class _Submission(BaseModel):
    answer: dict[str, Any] | None  # null skips the item
    seconds: Annotated[float, Field(ge=0, le=1e9)]


def quiz_app(session: QuizSession) -> FastAPI:
    """Return the web app that shows a session's items and saves its answers."""

    def is_this_quiz(quiz_id: str) -> None:
        """Refuse a request from a tab that was left open on another quiz, so that it cannot save answers here."""
        if quiz_id != session.plan.quiz_id:
            raise HTTPException(409, "this tab shows another quiz than the one that is running; reload it")

    router = APIRouter(prefix="/api")
    item_path, of_this_quiz = "/{quiz_id}/items/{number}", [Depends(is_this_quiz)]

    @router.get("/progress")
    def progress() -> dict[str, Any]:
        return {"quiz_id": session.plan.quiz_id, "name": session.plan.name, "states": session.states()}

    @router.get(item_path, dependencies=of_this_quiz)
    def view(number: int) -> dict[str, Any]:
        return session.view(number)

    @router.get(item_path + "/files/{place}", dependencies=of_this_quiz)
    def file(number: int, place: int, request: Request) -> Response:
        files = session.request(number).files()
        if not 0 <= place < len(files):
            raise HTTPException(404, f"item {number} has no file {place}")
        return media_response(request, files[place].content, files[place].mime)

    @router.post(item_path, dependencies=of_this_quiz)
    def save(number: int, submission: _Submission) -> dict[str, Any]:
        session.save(number, submission.answer, submission.seconds)
        return progress()

    return make_app(router, Path(__file__).with_name("static"))
