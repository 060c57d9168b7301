"""Text that a page, or plotly, would act on if it were not kept as text."""

NAME = "<b>m</b>&amp;%{x}"
MARKUP = "</script><!--<img src=x onerror='document.title=1'><a href=\"#x\">a</a>{{ 7*7 }}"
