"""The probability of a sentence of logic, in any distribution.

Read `probability` first. For a mixture it calls on `cases`, and that on the kernels in `joint`.
`propositions` has what the first two share. The language itself is in `belief.logic`.
"""
