import pytest
from rich.console import Console
from rich.text import Text

from workbench.tui.drawing.charts import Fitted, bar, chart


@pytest.mark.parametrize("figures", [(), ("",), ("2/2", ""), ("", "2/2"), ("", ""), ("2/2", "3 s left")])
@pytest.mark.parametrize("gap", [1, 2])
def test_a_label_stays_whole_whichever_figures_are_empty(figures, gap):
    drawing = Fitted(lambda width: bar(0.5, width, "green"))
    console = Console(width=60)
    lines = console.render_lines(chart([(Text("Answering"), drawing, *map(Text, figures))], gap))
    assert ["".join(part.text for part in line).split()[0] for line in lines] == ["Answering"]
