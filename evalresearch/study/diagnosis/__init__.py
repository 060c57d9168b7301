"""Why a researcher failed, and how near its evaluator came to being finished."""
