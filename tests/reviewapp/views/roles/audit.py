from tests.reviewapp.views.roles import get, post

READ = get(200, 403, 403, 200)
ROUTES = {
    "audit": [READ, get(200, 403, 403, 200, data={"format": "csv"})],
    "checks": [READ, post(200, 403, 403, 200, data={"head": "1:0"})],
    "verify": post(302, 403, 403, 302),
    "period-pack": get(200, 403, 403, 200, data={"since": "2026-01-01", "until": "2026-12-31"}),
    "entry-audit": [READ, get(200, 403, 403, 200, data={"pack": ""})],
    "source-audit": READ,
    "my-data": [get(200, 200, 200, 200), post(200, 200, 200, 200), post(200, 403, 403, 403, data={"whole": ""})],
}
