import json
from dataclasses import replace


def test_an_export_describes_only_what_the_key_may_read(local, connect):
    granted = local.shared("team").remember("The office is on Rua Augusta")
    others = [local.shared("board"), local.user("u-42", project="other")]
    ids = [granted.id, *(each.remember("The merger is in May").id for each in others)]
    user = local.user("u-42")
    forged = user.quote([replace(granted, id=id, text="Anything") for id in ids])
    user.thread("t").add("tool", forged, tool_call_id="call")

    def origins(records):
        return [each["id"] for each in records if each["type"] == "origin"]

    exported = connect(local, key={"read_shared": ["team"]}).get("/v1/export").text
    assert origins(user.records()) == ids
    assert origins(map(json.loads, exported.splitlines())) == [granted.id]
