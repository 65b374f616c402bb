# The National Longitudinal Survey of Youth 1979 (US Bureau of Labor Statistics), as a long
# panel in 2010 dollars. docs/replication.md describes the file and gives the commands.
panel:
  path: nlsy79.parquet
  weight: weight
  continuous: [weeks_worked, afqt, mother_education, education, family_size]
  categorical: [sex, race, marital_status, region]
  groups: [sex]
window: {origin: 1989}
lifetime: {last_age: 46} # every cohort is seen at this age or later
evaluation:
  horizons: [1, 4, 10, 20] # the survey has only odd years after 1993
gbt: {horizons: [1, 4, 10, 20]}
