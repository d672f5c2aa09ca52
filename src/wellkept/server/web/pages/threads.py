"""Threads, with their summaries."""

from starlette.responses import Response

from wellkept import NotFound
from wellkept.server.web.page_request import PAGE_SIZE, PageRequest


def listing(visit: PageRequest) -> Response:
    threads = visit.user.threads(limit=PAGE_SIZE + 1, after=visit.asked("after") or None)
    infos = [info for thread in threads[:PAGE_SIZE] if (info := thread.info())]
    return visit.show("threads", threads=infos, more=len(threads) > PAGE_SIZE)


def reading(visit: PageRequest) -> Response:
    thread = visit.user.thread(visit.asked("name"))
    if (info := thread.info()) is None:
        raise NotFound("There is no such thread. It may have expired or been deleted.")
    messages = thread.messages(limit=PAGE_SIZE + 1, after=visit.number("after"))
    more = len(messages) > PAGE_SIZE
    return visit.show("thread", thread=info, messages=messages[:PAGE_SIZE], more=more)
