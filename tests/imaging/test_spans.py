from hypothesis import given
from hypothesis import strategies as st

from lfsr_cli.imaging.spans import padded_spans, sliding_spans


@given(st.integers(1, 300), st.integers(1, 100), st.sampled_from([1, 8]))
def test_padded_spans_cover_once_and_read_their_margin(size, longest, alignment):
    axis = list(range(size))
    spans = padded_spans(slice(0, size), size, longest, 8, alignment)
    assert [i for span in spans for i in axis[span.read][span.inner]] == axis
    for span in spans:
        assert span.read.start % alignment == 0
        assert 0 < len(axis[span.keep]) <= max(longest, alignment)
        assert span.read == slice(max(span.keep.start - 8, 0), min(span.keep.stop + 8, size))


@given(st.integers(1, 300), st.integers(0, 8))
def test_sliding_spans_cover_once_with_one_length(size, margin):
    axis = list(range(size))
    spans = sliding_spans(size, 32, margin)
    assert [i for span in spans for i in axis[span.read][span.inner]] == axis
    assert {len(axis[span.read]) for span in spans} == {min(size, 32)}
    assert all(span.inner.start >= margin for span in spans[1:])
