from wellkept import User
from wellkept.server.routing import new_router
from wellkept.server.v1.derived import expose

router = new_router("/v1", "Profile")

expose(router, "GET /profile", User.profile)
expose(router, "POST /profile/build", User.build_profile, "ProfileRequest")
expose(router, "GET /people", User.people)
