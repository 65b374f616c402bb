"""Names of the register's features. Earnings, the target, is the fifteenth continuous one."""

CONTINUOUS = (
    "capital_income",
    "transfers",
    "sickness_days",
    "parental_leave_days",
    "unemployment_days",
    "weeks_employed",
    "full_time_share",
    "employers",
    "employer_size",
    "employer_mean_pay",
    "partner_earnings",
    "household_size",
    "years_since_qualification",
    "commute_distance",
)

CATEGORICAL = (
    "occupation",
    "industry",
    "county",
    "education",
    "field_of_study",
    "sex",
    "birth_region",
    "marital_status",
    "children",
    "youngest_child",
)
