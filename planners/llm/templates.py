# MOVED
from planners.llm.prompts import template_text
