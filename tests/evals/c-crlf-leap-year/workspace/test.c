#include <assert.h>

#include "calendar.h"

int main(void)
{
    assert(days_in_month(1900, 2) == 28);
    assert(days_in_month(1600, 2) == 29);
    assert(days_in_month(1996, 2) == 29);
    return 0;
}
