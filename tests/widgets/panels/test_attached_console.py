from attached import Attached
from support import free_port, native

from framescope.widgets.panels.console.panel import ConsolePanel


def test_a_line_that_arrives_both_in_the_backlog_and_as_an_event_is_shown_once(qtbot, start, home):
    rig = start(native(), live=True, home=home, standalone=True, listen=free_port())
    client = Attached(rig, home)

    def shown_lines():
        client.catch_up()
        panel.refresh(client.target.status())
        client.catch_up()
        panel.refresh(client.target.status())
        return [line.split(maxsplit=1)[-1] for line in panel.output.toPlainText().splitlines()]

    try:
        rig.engine.log.info("early")
        panel = ConsolePanel(client.target)
        qtbot.addWidget(panel)
        assert shown_lines().count("early") == 1
        rig.ok("clear; echo late")
        assert shown_lines() == ["late"]
    finally:
        client.target.close()
