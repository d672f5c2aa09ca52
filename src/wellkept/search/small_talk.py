"""Tells a prompt that has no subject, such as "thanks!" or "go on", from one that has."""

import re

from wellkept.search import text

# Greetings, thanks, assent, farewells and "go on". An embedder cannot tell: it finds "ok" close
# to any short text, and gives all words of a language that it cannot read much the same vector.
_WORDS = """
    ok okay okey k kk yes yeah yep yup ya nope nah sure fine good great nice cool perfect awesome
    excellent lovely right alright exactly agreed understood noted got see sounds looks makes sense
    works lgtm wow oh ah hmm hm haha lol thanks thank thx ty cheers lot much many please pls sorry
    worries problem welcome hi hello hey yo morning afternoon evening night bye goodbye later soon
    talk done enough wait stop go going ahead keep carry continue proceed next try retry let one
    well today tonight tomorrow day call never mind nevermind
    danke dank vielen schön bitte ja nein gut genau klar alles passt super hallo tschüss weiter
    merci beaucoup oui non accord bien très parfait bonjour salut revoir continuez
    gracias muchas sí vale bueno claro perfecto hola adiós hasta luego sigue continúa listo
    obrigado obrigada muito sim não certo beleza valeu olá oi tchau grazie mille va bene ciao
    bedankt prima tack takk tak kiitos dzięki dziękuję dobrze teşekkürler tamam evet terima kasih
    спасибо большое да нет ок хорошо ладно понятно отлично привет пока дальше продолжай дякую так
    شكرا نعم حسنا תודה כן धन्यवाद हाँ ठीक है
"""
_PHRASES = """
    谢谢 多谢 謝謝 感谢 好的 好 是的 对 嗯 可以 行 明白 知道 收到 继续 繼續 请 你好 再见 你 吧 了
    ありがとう ございます ございました どうも はい いいえ 了解 わかりました 続けて ください です
    こんにちは 감사합니다 고마워요 고마워 네 응 좋아요 알겠어요 계속 해줘 안녕하세요 안녕
"""
_TERMS = frozenset(word.term for word in text.words(_WORDS))
_UNSPACED = re.compile("|".join(sorted(_PHRASES.split(), key=len, reverse=True)))
_DAYS = re.compile(r"\b(?:today|tonight|tomorrow|morning|afternoon|evening|night)\b", re.IGNORECASE)
_ASKS = re.compile(r"\?|\b(?:what|who|where|when|which|why|how)\b", re.IGNORECASE)
_LONGEST = 80


def is_small_talk(prompt: str) -> bool:
    if len(prompt) > _LONGEST:
        return False
    if _DAYS.fullmatch(prompt.strip()) or (_DAYS.search(prompt) and _ASKS.search(prompt)):
        return False  # "how did today go?" asks for a day
    if re.search(r"\b(?:who|where|when|call me)\b", prompt, re.IGNORECASE):
        return False  # "who am I?" has a subject, although none of its words is searched for
    return all(word.term in _TERMS for word in text.words(_UNSPACED.sub(" ", prompt)))
