from wellkept import User
from wellkept.server.routing import Batch, Body, arguments_of, new_router
from wellkept.server.v1.derived import expose

router = new_router("/v1/facts", "Facts")


@arguments_of(User.remember)
class NewFact(Body): ...


class NewFacts(Body):
    facts: Batch[NewFact]


expose(router, "POST", User.remember, NewFact)
expose(router, "POST /batch", User.remember_many, NewFacts)
expose(router, "GET", User.facts, paged_by="id")
expose(router, "PATCH /{id}", User.update, "Correction")
expose(router, "GET /{id}/history", User.history)
expose(router, "GET /{id}/related", User.related)
expose(router, "POST /{id}/retire", User.retire, "Retirement")
expose(router, "POST /{id}/restore", User.restore)
