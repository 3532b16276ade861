#include "calendar.h"

int main(void)
{
    int leap = days_in_month(2000, 2) == 29 && days_in_month(2024, 2) == 29;
    int common = days_in_month(1900, 2) == 28 && days_in_month(2023, 2) == 28;
    return !(leap && common && days_in_month(2000, 3) == 31);
}
