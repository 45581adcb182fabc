admins = ["arn:aws:iam::111122223333:role/admin"]
teams  = ["search", "pay.eu \"west\""]
