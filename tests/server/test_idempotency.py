from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from wellkept import InvalidInput, write_once


def log(api, text="Fed the marzipan cat", token="t-1", **headers):
    return api.post("/v1/log", json={"text": text}, headers={"Idempotency-Key": token, **headers})


def receipts(memory):
    with memory._engine.store.read() as tx:
        return tx.rows("SELECT * FROM receipts")


def test_a_retry_gets_the_first_answer(api, user):
    first, retry = log(api), log(api)
    assert retry.json() == first.json()
    assert [r.headers.get("Idempotent-Replayed") for r in (first, retry)] == [None, "true"]
    assert log(api, "Something else").status_code == 409
    assert len(user.logs()) == 1
    assert log(api, **{"X-End-User-ID": "other"}).json()["id"] != first.json()["id"]


def test_concurrent_retries_on_two_servers_write_once(api, user, connect, open_memory, target):
    servers = [api, connect(open_memory(target))] * 6
    with ThreadPoolExecutor(len(servers)) as pool:
        for token in "abc":
            answers = list(pool.map(lambda server, token=token: log(server, token=token), servers))
            assert len({answer.json()["id"] for answer in answers}) == 1
            assert sum("Idempotent-Replayed" not in answer.headers for answer in answers) == 1
    assert len(user.logs()) == 3


def test_a_late_retry_does_not_undo_a_forget(api, user):
    user.forget(log(api).json()["id"])
    assert log(api).status_code == 410
    assert user.logs() == []


def test_a_retried_pop_takes_one_message(api, user):
    user.thread("t").extend({"role": "user", "content": text} for text in ("One", "Two"))
    pops = [api.post("/v1/threads/t/pop", headers={"Idempotency-Key": "p"}) for _ in range(2)]
    assert [pop.status_code for pop in pops] == [200, 410]
    assert [message.text for message in user.thread("t").messages()] == ["One"]


def test_receipts_hold_no_text_and_go_with_the_user(api, memory):
    log(api, token="marzipan-1")
    [receipt] = receipts(memory)
    assert "marzipan" not in str(receipt)
    api.delete("/v1/user")
    assert receipts(memory) == []


def test_a_token_is_free_again_after_a_day(api, memory, user, clock):
    log(api), log(api, token="t-2")
    clock.advance(hours=25)
    log(api)
    assert (len(user.logs()), len(receipts(memory))) == (3, 1)


def test_a_write_and_its_receipt_stand_or_fall_together(memory, user):
    def interrupted(user):
        user.log("Half done")
        raise OSError

    with pytest.raises(OSError):
        write_once(user, "t", interrupted)
    assert (user.logs(), receipts(memory)) == ([], [])
    assert not write_once(user, "t", lambda user: [user.log("Done")]).repeated


@pytest.mark.parametrize("keep", [60, timedelta(days=-1)])
def test_a_token_is_kept_for_a_length_of_time(local, keep):
    with pytest.raises(InvalidInput, match="keep must be a timedelta"):
        local.user("ana").write_once("t", lambda user: [user.log("Done")], keep=keep)
