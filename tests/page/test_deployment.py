"""The deployment page's own command and nginx block, with a browser."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

import psutil
import pytest

from benchmarks.browser import PLOTTED, free_port, serving, settle

PAGE = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text()
KEEP_SOCKET = "WebSocket = class extends WebSocket { constructor(...given) { super(...given); window.socket = this } }"


def test_a_new_machine_compiles_ahead_of_its_visitors_and_only_once(tmp_path):
    code = """if True:
        import psutil
        from dashboard.commands import warm
        warm.STUDIES = ["pattern-scaling"]
        for _ in range(2):
            warm.compile_in_background()
            print(len(psutil.wait_procs(psutil.Process().children())[0]))
    """
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).split() == [b"1", b"0"]


@pytest.mark.browser
def test_on_one_machine_uploads_are_not_slowed_by_compression(built_in_server, browser):
    with browser.new_page() as page:
        page.add_init_script(KEEP_SOCKET)
        page.goto(f"{built_in_server.url}?tab=lessons")
        settle(page)
        assert page.evaluate("socket.extensions") == ""


@pytest.mark.sweep
@pytest.mark.browser
def test_behind_nginx_with_a_prefix_a_login_and_two_processes(nginx, browser, tmp_path):
    front, back = free_port(), free_port()
    (tmp_path / "credentials.json").write_text(json.dumps({"student": "a password"}))
    command = re.search(r"climlens serve --warm --port 5006(.*?)```", PAGE, re.S)[1].replace("\\\n", "")
    flags = shlex.split(command.replace("class.example.org", f"localhost:{front}"))
    location = re.search(r"```nginx(.*?)```", PAGE, re.S)[1].replace("5006", str(back))
    temporary = "".join(
        f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}}"
        f"http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{front}; {location} }} }}"
    )
    proxy = subprocess.Popen([nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"])
    try:
        with serving(*flags, port=back, cwd=tmp_path) as server, browser.new_page() as page:
            time.sleep(0.2)
            base, asked = f"http://localhost:{front}/climlens", []
            assert urllib.request.urlopen(f"{base}/liveness").status == 200
            page.route(
                lambda url: not url.startswith((base, "blob:")),
                lambda route: (asked.append(route.request.url), route.abort()),
            )
            page.add_init_script(KEEP_SOCKET)
            page.goto(f"{base}/?v=1&tab=pattern-scaling&data=ipsl&window=30")
            for password in ("a slip", "a password"):
                page.wait_for_url("**next=**")
                page.locator("[name=username]").fill("student")
                page.locator("[name=password]").fill(password)
                with page.expect_navigation():
                    page.locator("[name=password]").press("Enter")
            settle(page)
            assert page.evaluate(PLOTTED) and "data=ipsl" in page.url and "window=30" in page.url
            assert "permessage-deflate" in page.evaluate("socket.extensions")
            page.goto(f"{base}/logout")
            assert page.get_by_text("logged out").is_visible() and asked == []

            with pytest.raises(urllib.error.HTTPError) as refused:
                urllib.request.urlopen(f"{base}/static/absent.js")
            assert not re.search("Traceback|site-packages", refused.value.read().decode())
            listening = [
                c.laddr.ip for c in psutil.Process(server.process.pid).net_connections() if c.status == "LISTEN"
            ]
            assert listening == ["127.0.0.1"]

            workers = psutil.Process(server.process.pid).children()
            server.process.terminate()
            assert len(workers) == 2 and not psutil.wait_procs(workers, 20)[1]
    finally:
        proxy.terminate()
        proxy.wait()
