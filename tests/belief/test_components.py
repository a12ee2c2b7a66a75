import numpy as np

from belief.bitset import mask_dtype
from belief.factored import component_dtype, merge_equal, same_knowledge

FIELDS = component_dtype(mask_dtype(16)).fields
# The new field comes first. Were it last, numba would take the record for a subtype of a real component.
WITH_A_NEW_FIELD = np.dtype(
    [("new", np.int8), *((name, kind) for name, (kind, _) in FIELDS.items())], align=True
)


def pair_that_differs_in(field):
    pair = np.zeros(2, WITH_A_NEW_FIELD)
    pair[field][1] = 1
    return pair


def test_every_field_is_knowledge_but_the_weight_the_pose_and_what_other_fields_imply():
    ignored = {field for field in WITH_A_NEW_FIELD.names if same_knowledge(*pair_that_differs_in(field))}
    assert ignored == {"weight", "square", "heading", "start_heading", "layouts", "exit", "golds_held"}


def test_components_merge_only_if_they_agree_on_the_pose_and_on_a_new_field_too():
    for field in "square", "heading", "new":
        assert merge_equal(pair_that_differs_in(field)) == 2
    pair = np.zeros(2, WITH_A_NEW_FIELD)
    pair["weight"] = 0.25, 0.5
    assert (merge_equal(pair), pair["weight"][0]) == (1, 0.75)
