"""Choose landmarks, and plan their views, questions and flights before any picture is rendered."""
