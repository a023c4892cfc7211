"""Which of the person's messages correct the agent."""

from pathlib import Path

import pytest

from retro.core.records.session import Event, Session, SessionRef
from retro.sessions.moments.corrections import judge_messages

HARMLESS = [
    ("The build is running.", "no hurry"),
    ("Did you find the ticket?", "no luck, I'll ask around"),
    ("Sorry for the wait.", "No problem, carry on"),
    ("Shall I add a benchmark as well?", "no thanks"),
    ("Is there anything else?", "No, that's everything."),
    ("Do you have a preference?", "no, you choose"),
    ("All tests pass.", "Not bad! Next, add the export command."),
    ("All tests pass.", "Great, no more warnings. Thanks!"),
    ("I can look it up.", "never mind, found it"),
    ("Here is the summary.", "I always wondered how that works, can you explain?"),
    ("Here is the summary.", "Should we use pnpm or npm?"),
    ("Here is the summary.", "don't worry about it"),
    ("Done.", "run the tests and commit"),
    ("Done.", "add a flag to always print the version"),
    ("Soll ich die Doku ergänzen?", "Nein danke, keine Eile."),
    ("Fertig.", "Kein Problem, mach mit der Suche weiter."),
    ("¿Quieres que abra un PR?", "No, gracias. No hay prisa."),
    ("Listo.", "Perfecto, ahora crea la página de ajustes."),
    ("Quer que eu abra um PR?", "Não, obrigado. Sem pressa."),
    ("Pronto.", "Perfeito, agora crie a página de ajustes."),
    ("需要我再补充文档吗？", "不用了，谢谢"),
    ("已完成。", "不错，继续写设置页面吧"),
    ("ドキュメントも追加しましょうか？", "いいえ、大丈夫です。"),
    ("完了しました。", "ありがとう。次は設定ページを作ってください。"),
    ("문서도 추가할까요?", "아니요, 괜찮습니다."),
    ("완료했습니다.", "감사합니다. 다음은 설정 페이지를 만들어 주세요."),
]


def talk(text, before="Done."):
    kinds_and_texts = [("human", "Add an export command."), ("assistant", before), ("human", text)]
    events = (Event(kind, line, text=said) for line, (kind, said) in enumerate(kinds_and_texts, 1))
    return Session(SessionRef("one", "claude-code", Path("log")), tuple(events))


@pytest.mark.parametrize(("before", "said"), HARMLESS)
def test_an_answer_or_praise_corrects_nothing(before, said):
    assert judge_messages(talk(said, before))[2].kind == "other"


@pytest.mark.parametrize(
    "said",
    [
        "that broke the login page, undo it",
        "Nein, das ist die falsche Funktion.",
        "No, sigue fallando igual que antes.",
        "Está errado, você quebrou o login.",
        "不对，登录还是失败。",
        "違います、まだログインに失敗します。",
        "아니요, 아직도 로그인이 실패해요.",
    ],
)
def test_a_correction_is_found_in_each_language(said):
    assert judge_messages(talk(said))[2].kind == "correction"


def test_the_same_no_counts_for_less_as_an_answer_than_after_finished_work():
    answer, verdict = (judge_messages(talk("no", before))[2] for before in ("Shall I push?", "Fixed."))
    assert answer.kind == "other"
    assert answer.score < verdict.score
