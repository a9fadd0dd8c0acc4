"""What a point is worth. It stands apart, so that reading a scorecard imports no fitting code."""

import math

LOG_ODDS_OF_A_POINT = math.log(2) / 20  # as in credit scoring, 20 points double the odds
