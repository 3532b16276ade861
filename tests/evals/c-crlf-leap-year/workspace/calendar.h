int days_in_month(int year, int month);
