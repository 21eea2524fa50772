"""`make demo`: the real daemon on fake cards, until Ctrl-C. Its state is thrown away.

Usage: demo.py [ADDRESS:PORT]
"""
import contextlib
import signal
import sys
import time

from long.rig import Rig

from showcase import Showcase


def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Rig() as rig, contextlib.suppress(KeyboardInterrupt):
        cards = Showcase(rig, 8)
        daemon = rig.serve("sensors.processes=on",
                           listen=sys.argv[1] if sys.argv[1:] else "127.0.0.1:8080")
        print(f"Open http://{daemon.host}:{daemon.port}/ and stop with Ctrl-C.\n"
              "The cards are fakes: kernels run and are verified on the CPU, but speeds and "
              "readings are made up.\nIn the first minute, a defect is found in the third card, "
              "and the second overheats.",
              flush=True)
        cards.stage(daemon)
        while daemon.process.poll() is None:
            cards.move()
            time.sleep(0.2)


if __name__ == "__main__":
    main()
