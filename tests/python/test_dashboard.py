import http.server
import os
import shutil
import subprocess
import threading
import xml.etree.ElementTree as ElementTree

import truestep
from support import ROOT

PROJECT = f"""
cmake_minimum_required(VERSION 3.25)
project(dashboard NONE)
include(CTest)
add_test(NAME verify COMMAND [[{truestep.prefix}/bin/truestep]] verify hand --variant cholesky/serial)
"""


def test_ctest_submits_to_the_cdash_that_the_user_names(tmp_path):
    received = {}

    class Dashboard(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_PUT(self):
            received[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
            reply = b"<cdash><status>OK</status></cdash>"
            self.send_response(200)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    shutil.copy(ROOT / "CTestConfig.cmake", tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Dashboard) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/submit.php?project=mine"
        environment = os.environ | {"TRUESTEP_CDASH_URL": url, "no_proxy": "127.0.0.1"}
        steps = "cmake -B build && cd build && ctest -T Start -T Test -T Submit"
        subprocess.run(steps, shell=True, check=True, cwd=tmp_path, env=environment)
        server.shutdown()
    (results,) = [body for path, body in received.items() if "project=mine" in path and "Test.xml" in path]
    assert ElementTree.fromstring(results).find("Testing/Test").get("Status") == "passed"
