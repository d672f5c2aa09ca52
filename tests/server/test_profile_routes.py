import httpx

SAID = {"role": "user", "content": "I'm allergic to peanuts. I live in Lisbon."}


def test_the_profile_is_built_and_read(local, connect):
    api = connect(local)
    api.post("/v1/threads/t/messages", json=SAID).raise_for_status()
    assert api.get("/v1/profile").json() == {}
    assert api.post("/v1/profile/build", json={"topics": ["pets"]}).is_client_error
    api.post("/v1/profile/build").raise_for_status()
    assert list(api.get("/v1/profile").json()) == ["home", "health"]


def test_every_worker_keeps_only_the_chosen_topics(local, path, start_server):
    url = start_server(path, "--topics", "home", "--workers", "2").url
    _, secret = local.keys.create()
    for user in "abcd":  # each on a connection of its own
        headers = {"X-API-Key": secret, "X-End-User-ID": user}
        with httpx.Client(base_url=url, headers=headers, timeout=60) as api:
            api.post("/v1/threads/t/messages", json=SAID)
            api.post("/v1/profile/build")
            assert list(api.get("/v1/profile").json()) == ["home"]
