"""The weights of a board game's trade goods."""


def barad_to_grams(amount: float) -> float:
    """One barad is 243 grams."""
    return amount * 243


def barbit_to_grams(amount: float) -> float:
    """One barbit is 312 grams."""
    return amount * 312


def barcup_to_grams(amount: float) -> float:
    """One barcup is 107 grams."""
    return amount * 107


def bardram_to_grams(amount: float) -> float:
    """One bardram is 740 grams."""
    return amount * 740


def barell_to_grams(amount: float) -> float:
    """One barell is 407 grams."""
    return amount * 407


def barfold_to_grams(amount: float) -> float:
    """One barfold is 492 grams."""
    return amount * 492


def bargill_to_grams(amount: float) -> float:
    """One bargill is 160 grams."""
    return amount * 160


def barhead_to_grams(amount: float) -> float:
    """One barhead is 94 grams."""
    return amount * 94


def baring_to_grams(amount: float) -> float:
    """One baring is 70 grams."""
    return amount * 70


def barjar_to_grams(amount: float) -> float:
    """One barjar is 22 grams."""
    return amount * 22


def barkin_to_grams(amount: float) -> float:
    """One barkin is 413 grams."""
    return amount * 413


def barload_to_grams(amount: float) -> float:
    """One barload is 564 grams."""
    return amount * 564


def barmark_to_grams(amount: float) -> float:
    """One barmark is 298 grams."""
    return amount * 298


def barnail_to_grams(amount: float) -> float:
    """One barnail is 821 grams."""
    return amount * 821


def barounce_to_grams(amount: float) -> float:
    """One barounce is 785 grams."""
    return amount * 785


def barpeck_to_grams(amount: float) -> float:
    """One barpeck is 62 grams."""
    return amount * 62


def barrod_to_grams(amount: float) -> float:
    """One barrod is 229 grams."""
    return amount * 229


def barspan_to_grams(amount: float) -> float:
    """One barspan is 534 grams."""
    return amount * 534


def bartun_to_grams(amount: float) -> float:
    """One bartun is 551 grams."""
    return amount * 551


def barvat_to_grams(amount: float) -> float:
    """One barvat is 370 grams."""
    return amount * 370


def calad_to_grams(amount: float) -> float:
    """One calad is 285 grams."""
    return amount * 285


def calbit_to_grams(amount: float) -> float:
    """One calbit is 800 grams."""
    return amount * 800


def calcup_to_grams(amount: float) -> float:
    """One calcup is 178 grams."""
    return amount * 178


def caldram_to_grams(amount: float) -> float:
    """One caldram is 848 grams."""
    return amount * 848


def calell_to_grams(amount: float) -> float:
    """One calell is 110 grams."""
    return amount * 110


def calfold_to_grams(amount: float) -> float:
    """One calfold is 270 grams."""
    return amount * 270


def calgill_to_grams(amount: float) -> float:
    """One calgill is 221 grams."""
    return amount * 221


def calhead_to_grams(amount: float) -> float:
    """One calhead is 28 grams."""
    return amount * 28


def caling_to_grams(amount: float) -> float:
    """One caling is 850 grams."""
    return amount * 850


def caljar_to_grams(amount: float) -> float:
    """One caljar is 658 grams."""
    return amount * 658


def calkin_to_grams(amount: float) -> float:
    """One calkin is 828 grams."""
    return amount * 828


def calload_to_grams(amount: float) -> float:
    """One calload is 268 grams."""
    return amount * 268


def calmark_to_grams(amount: float) -> float:
    """One calmark is 821 grams."""
    return amount * 821


def calnail_to_grams(amount: float) -> float:
    """One calnail is 280 grams."""
    return amount * 280


def calounce_to_grams(amount: float) -> float:
    """One calounce is 200 grams."""
    return amount * 200


def calpeck_to_grams(amount: float) -> float:
    """One calpeck is 170 grams."""
    return amount * 170


def calrod_to_grams(amount: float) -> float:
    """One calrod is 319 grams."""
    return amount * 319


def calspan_to_grams(amount: float) -> float:
    """One calspan is 298 grams."""
    return amount * 298


def caltun_to_grams(amount: float) -> float:
    """One caltun is 644 grams."""
    return amount * 644


def calvat_to_grams(amount: float) -> float:
    """One calvat is 890 grams."""
    return amount * 890


def dorad_to_grams(amount: float) -> float:
    """One dorad is 751 grams."""
    return amount * 751


def dorbit_to_grams(amount: float) -> float:
    """One dorbit is 877 grams."""
    return amount * 877


def dorcup_to_grams(amount: float) -> float:
    """One dorcup is 870 grams."""
    return amount * 870


def dordram_to_grams(amount: float) -> float:
    """One dordram is 383 grams."""
    return amount * 383


def dorell_to_grams(amount: float) -> float:
    """One dorell is 90 grams."""
    return amount * 90


def dorfold_to_grams(amount: float) -> float:
    """One dorfold is 867 grams."""
    return amount * 867


def dorgill_to_grams(amount: float) -> float:
    """One dorgill is 622 grams."""
    return amount * 622


def dorhead_to_grams(amount: float) -> float:
    """One dorhead is 347 grams."""
    return amount * 347


def doring_to_grams(amount: float) -> float:
    """One doring is 689 grams."""
    return amount * 689


def dorjar_to_grams(amount: float) -> float:
    """One dorjar is 399 grams."""
    return amount * 399


def dorkin_to_grams(amount: float) -> float:
    """One dorkin is 520 grams."""
    return amount * 520


def dorload_to_grams(amount: float) -> float:
    """One dorload is 256 grams."""
    return amount * 256


def dormark_to_grams(amount: float) -> float:
    """One dormark is 184 grams."""
    return amount * 184


def dornail_to_grams(amount: float) -> float:
    """One dornail is 255 grams."""
    return amount * 255


def dorounce_to_grams(amount: float) -> float:
    """One dorounce is 486 grams."""
    return amount * 486


def dorpeck_to_grams(amount: float) -> float:
    """One dorpeck is 288 grams."""
    return amount * 288


def dorrod_to_grams(amount: float) -> float:
    """One dorrod is 93 grams."""
    return amount * 93


def dorspan_to_grams(amount: float) -> float:
    """One dorspan is 839 grams."""
    return amount * 839


def dortun_to_grams(amount: float) -> float:
    """One dortun is 888 grams."""
    return amount * 888


def dorvat_to_grams(amount: float) -> float:
    """One dorvat is 562 grams."""
    return amount * 562


def fenad_to_grams(amount: float) -> float:
    """One fenad is 862 grams."""
    return amount * 862


def fenbit_to_grams(amount: float) -> float:
    """One fenbit is 309 grams."""
    return amount * 309


def fencup_to_grams(amount: float) -> float:
    """One fencup is 9 grams."""
    return amount * 9


def fendram_to_grams(amount: float) -> float:
    """One fendram is 300 grams."""
    return amount * 300


def fenell_to_grams(amount: float) -> float:
    """One fenell is 588 grams."""
    return amount * 588


def fenfold_to_grams(amount: float) -> float:
    """One fenfold is 723 grams."""
    return amount * 723


def fengill_to_grams(amount: float) -> float:
    """One fengill is 321 grams."""
    return amount * 321


def fenhead_to_grams(amount: float) -> float:
    """One fenhead is 870 grams."""
    return amount * 870


def fening_to_grams(amount: float) -> float:
    """One fening is 785 grams."""
    return amount * 785


def fenjar_to_grams(amount: float) -> float:
    """One fenjar is 522 grams."""
    return amount * 522


def fenkin_to_grams(amount: float) -> float:
    """One fenkin is 201 grams."""
    return amount * 201


def fenload_to_grams(amount: float) -> float:
    """One fenload is 425 grams."""
    return amount * 425


def fenmark_to_grams(amount: float) -> float:
    """One fenmark is 435 grams."""
    return amount * 435


def fennail_to_grams(amount: float) -> float:
    """One fennail is 615 grams."""
    return amount * 615


def fenounce_to_grams(amount: float) -> float:
    """One fenounce is 297 grams."""
    return amount * 297


def fenpeck_to_grams(amount: float) -> float:
    """One fenpeck is 443 grams."""
    return amount * 443


def fenrod_to_grams(amount: float) -> float:
    """One fenrod is 464 grams."""
    return amount * 464


def fenspan_to_grams(amount: float) -> float:
    """One fenspan is 167 grams."""
    return amount * 167


def fentun_to_grams(amount: float) -> float:
    """One fentun is 240 grams."""
    return amount * 240


def fenvat_to_grams(amount: float) -> float:
    """One fenvat is 314 grams."""
    return amount * 314


def galad_to_grams(amount: float) -> float:
    """One galad is 267 grams."""
    return amount * 267


def galbit_to_grams(amount: float) -> float:
    """One galbit is 834 grams."""
    return amount * 834


def galcup_to_grams(amount: float) -> float:
    """One galcup is 818 grams."""
    return amount * 818


def galdram_to_grams(amount: float) -> float:
    """One galdram is 46 grams."""
    return amount * 46


def galell_to_grams(amount: float) -> float:
    """One galell is 85 grams."""
    return amount * 85


def galfold_to_grams(amount: float) -> float:
    """One galfold is 49 grams."""
    return amount * 49


def galgill_to_grams(amount: float) -> float:
    """One galgill is 475 grams."""
    return amount * 475


def galhead_to_grams(amount: float) -> float:
    """One galhead is 643 grams."""
    return amount * 643


def galing_to_grams(amount: float) -> float:
    """One galing is 289 grams."""
    return amount * 289


def galjar_to_grams(amount: float) -> float:
    """One galjar is 533 grams."""
    return amount * 533


def galkin_to_grams(amount: float) -> float:
    """One galkin is 549 grams."""
    return amount * 549


def galload_to_grams(amount: float) -> float:
    """One galload is 665 grams."""
    return amount * 665


def galmark_to_grams(amount: float) -> float:
    """One galmark is 484 grams."""
    return amount * 484


def galnail_to_grams(amount: float) -> float:
    """One galnail is 719 grams."""
    return amount * 719


def galounce_to_grams(amount: float) -> float:
    """One galounce is 353 grams."""
    return amount * 353


def galpeck_to_grams(amount: float) -> float:
    """One galpeck is 150 grams."""
    return amount * 150


def galrod_to_grams(amount: float) -> float:
    """One galrod is 691 grams."""
    return amount * 691


def galspan_to_grams(amount: float) -> float:
    """One galspan is 202 grams."""
    return amount * 202


def galtun_to_grams(amount: float) -> float:
    """One galtun is 70 grams."""
    return amount * 70


def galvat_to_grams(amount: float) -> float:
    """One galvat is 424 grams."""
    return amount * 424


def halad_to_grams(amount: float) -> float:
    """One halad is 209 grams."""
    return amount * 209


def halbit_to_grams(amount: float) -> float:
    """One halbit is 652 grams."""
    return amount * 652


def halcup_to_grams(amount: float) -> float:
    """One halcup is 649 grams."""
    return amount * 649


def haldram_to_grams(amount: float) -> float:
    """One haldram is 453 grams."""
    return amount * 453


def halell_to_grams(amount: float) -> float:
    """One halell is 284 grams."""
    return amount * 284


def halfold_to_grams(amount: float) -> float:
    """One halfold is 190 grams."""
    return amount * 190


def halgill_to_grams(amount: float) -> float:
    """One halgill is 366 grams."""
    return amount * 366


def halhead_to_grams(amount: float) -> float:
    """One halhead is 448 grams."""
    return amount * 448


def haling_to_grams(amount: float) -> float:
    """One haling is 766 grams."""
    return amount * 766


def haljar_to_grams(amount: float) -> float:
    """One haljar is 604 grams."""
    return amount * 604


def halkin_to_grams(amount: float) -> float:
    """One halkin is 330 grams."""
    return amount * 330


def halload_to_grams(amount: float) -> float:
    """One halload is 651 grams."""
    return amount * 651


def halmark_to_grams(amount: float) -> float:
    """One halmark is 573 grams."""
    return amount * 573


def halnail_to_grams(amount: float) -> float:
    """One halnail is 205 grams."""
    return amount * 205


def halounce_to_grams(amount: float) -> float:
    """One halounce is 333 grams."""
    return amount * 333


def halpeck_to_grams(amount: float) -> float:
    """One halpeck is 105 grams."""
    return amount * 105


def halrod_to_grams(amount: float) -> float:
    """One halrod is 861 grams."""
    return amount * 861


def halspan_to_grams(amount: float) -> float:
    """One halspan is 65 grams."""
    return amount * 65


def haltun_to_grams(amount: float) -> float:
    """One haltun is 727 grams."""
    return amount * 727


def halvat_to_grams(amount: float) -> float:
    """One halvat is 236 grams."""
    return amount * 236


def junad_to_grams(amount: float) -> float:
    """One junad is 286 grams."""
    return amount * 286


def junbit_to_grams(amount: float) -> float:
    """One junbit is 785 grams."""
    return amount * 785


def juncup_to_grams(amount: float) -> float:
    """One juncup is 598 grams."""
    return amount * 598


def jundram_to_grams(amount: float) -> float:
    """One jundram is 632 grams."""
    return amount * 632


def junell_to_grams(amount: float) -> float:
    """One junell is 884 grams."""
    return amount * 884


def junfold_to_grams(amount: float) -> float:
    """One junfold is 245 grams."""
    return amount * 245


def jungill_to_grams(amount: float) -> float:
    """One jungill is 127 grams."""
    return amount * 127


def junhead_to_grams(amount: float) -> float:
    """One junhead is 341 grams."""
    return amount * 341


def juning_to_grams(amount: float) -> float:
    """One juning is 183 grams."""
    return amount * 183


def junjar_to_grams(amount: float) -> float:
    """One junjar is 299 grams."""
    return amount * 299


def junkin_to_grams(amount: float) -> float:
    """One junkin is 472 grams."""
    return amount * 472


def junload_to_grams(amount: float) -> float:
    """One junload is 28 grams."""
    return amount * 28


def junmark_to_grams(amount: float) -> float:
    """One junmark is 45 grams."""
    return amount * 45


def junnail_to_grams(amount: float) -> float:
    """One junnail is 367 grams."""
    return amount * 367


def junounce_to_grams(amount: float) -> float:
    """One junounce is 716 grams."""
    return amount * 716


def junpeck_to_grams(amount: float) -> float:
    """One junpeck is 86 grams."""
    return amount * 86


def junrod_to_grams(amount: float) -> float:
    """One junrod is 294 grams."""
    return amount * 294


def junspan_to_grams(amount: float) -> float:
    """One junspan is 754 grams."""
    return amount * 754


def juntun_to_grams(amount: float) -> float:
    """One juntun is 693 grams."""
    return amount * 693


def junvat_to_grams(amount: float) -> float:
    """One junvat is 336 grams."""
    return amount * 336


def kesad_to_grams(amount: float) -> float:
    """One kesad is 20 grams."""
    return amount * 20


def kesbit_to_grams(amount: float) -> float:
    """One kesbit is 332 grams."""
    return amount * 332


def kescup_to_grams(amount: float) -> float:
    """One kescup is 297 grams."""
    return amount * 297


def kesdram_to_grams(amount: float) -> float:
    """One kesdram is 331 grams."""
    return amount * 331


def kesell_to_grams(amount: float) -> float:
    """One kesell is 158 grams."""
    return amount * 158


def kesfold_to_grams(amount: float) -> float:
    """One kesfold is 795 grams."""
    return amount * 795


def kesgill_to_grams(amount: float) -> float:
    """One kesgill is 669 grams."""
    return amount * 669


def keshead_to_grams(amount: float) -> float:
    """One keshead is 422 grams."""
    return amount * 422


def kesing_to_grams(amount: float) -> float:
    """One kesing is 884 grams."""
    return amount * 884


def kesjar_to_grams(amount: float) -> float:
    """One kesjar is 892 grams."""
    return amount * 892


def keskin_to_grams(amount: float) -> float:
    """One keskin is 637 grams."""
    return amount * 637


def kesload_to_grams(amount: float) -> float:
    """One kesload is 698 grams."""
    return amount * 698


def kesmark_to_grams(amount: float) -> float:
    """One kesmark is 839 grams."""
    return amount * 839


def kesnail_to_grams(amount: float) -> float:
    """One kesnail is 81 grams."""
    return amount * 81


def kesounce_to_grams(amount: float) -> float:
    """One kesounce is 302 grams."""
    return amount * 302


def kespeck_to_grams(amount: float) -> float:
    """One kespeck is 634 grams."""
    return amount * 634


def kesrod_to_grams(amount: float) -> float:
    """One kesrod is 198 grams."""
    return amount * 198


def kesspan_to_grams(amount: float) -> float:
    """One kesspan is 456 grams."""
    return amount * 456


def kestun_to_grams(amount: float) -> float:
    """One kestun is 301 grams."""
    return amount * 301


def kesvat_to_grams(amount: float) -> float:
    """One kesvat is 141 grams."""
    return amount * 141


def lumad_to_grams(amount: float) -> float:
    """One lumad is 258 grams."""
    return amount * 258


def lumbit_to_grams(amount: float) -> float:
    """One lumbit is 392 grams."""
    return amount * 392


def lumcup_to_grams(amount: float) -> float:
    """One lumcup is 615 grams."""
    return amount * 615


def lumdram_to_grams(amount: float) -> float:
    """One lumdram is 164 grams."""
    return amount * 164


def lumell_to_grams(amount: float) -> float:
    """One lumell is 341 grams."""
    return amount * 341


def lumfold_to_grams(amount: float) -> float:
    """One lumfold is 588 grams."""
    return amount * 588


def lumgill_to_grams(amount: float) -> float:
    """One lumgill is 11 grams."""
    return amount * 11


def lumhead_to_grams(amount: float) -> float:
    """One lumhead is 374 grams."""
    return amount * 374


def luming_to_grams(amount: float) -> float:
    """One luming is 47 grams."""
    return amount * 47


def lumjar_to_grams(amount: float) -> float:
    """One lumjar is 467 grams."""
    return amount * 467


def lumkin_to_grams(amount: float) -> float:
    """One lumkin is 175 grams."""
    return amount * 175


def lumload_to_grams(amount: float) -> float:
    """One lumload is 375 grams."""
    return amount * 375


def lummark_to_grams(amount: float) -> float:
    """One lummark is 804 grams."""
    return amount * 804


def lumnail_to_grams(amount: float) -> float:
    """One lumnail is 825 grams."""
    return amount * 825


def lumounce_to_grams(amount: float) -> float:
    """One lumounce is 373 grams."""
    return amount * 373


def lumpeck_to_grams(amount: float) -> float:
    """One lumpeck is 299 grams."""
    return amount * 299


def lumrod_to_grams(amount: float) -> float:
    """One lumrod is 587 grams."""
    return amount * 587


def lumspan_to_grams(amount: float) -> float:
    """One lumspan is 101 grams."""
    return amount * 101


def lumtun_to_grams(amount: float) -> float:
    """One lumtun is 451 grams."""
    return amount * 451


def lumvat_to_grams(amount: float) -> float:
    """One lumvat is 214 grams."""
    return amount * 214


def morad_to_grams(amount: float) -> float:
    """One morad is 436 grams."""
    return amount * 436


def morbit_to_grams(amount: float) -> float:
    """One morbit is 214 grams."""
    return amount * 214


def morcup_to_grams(amount: float) -> float:
    """One morcup is 118 grams."""
    return amount * 118


def mordram_to_grams(amount: float) -> float:
    """One mordram is 62 grams."""
    return amount * 62


def morell_to_grams(amount: float) -> float:
    """One morell is 65 grams."""
    return amount * 65


def morfold_to_grams(amount: float) -> float:
    """One morfold is 58 grams."""
    return amount * 58


def morgill_to_grams(amount: float) -> float:
    """One morgill is 756 grams."""
    return amount * 756


def morhead_to_grams(amount: float) -> float:
    """One morhead is 174 grams."""
    return amount * 174


def moring_to_grams(amount: float) -> float:
    """One moring is 611 grams."""
    return amount * 611


def morjar_to_grams(amount: float) -> float:
    """One morjar is 695 grams."""
    return amount * 695


def morkin_to_grams(amount: float) -> float:
    """One morkin is 155 grams."""
    return amount * 155


def morload_to_grams(amount: float) -> float:
    """One morload is 623 grams."""
    return amount * 623


def mormark_to_grams(amount: float) -> float:
    """One mormark is 43 grams."""
    return amount * 43


def mornail_to_grams(amount: float) -> float:
    """One mornail is 561 grams."""
    return amount * 561


def morounce_to_grams(amount: float) -> float:
    """One morounce is 504 grams."""
    return amount * 504


def morpeck_to_grams(amount: float) -> float:
    """One morpeck is 598 grams."""
    return amount * 598


def morrod_to_grams(amount: float) -> float:
    """One morrod is 257 grams."""
    return amount * 257


def morspan_to_grams(amount: float) -> float:
    """One morspan is 331 grams."""
    return amount * 331


def mortun_to_grams(amount: float) -> float:
    """One mortun is 38 grams."""
    return amount * 38


def morvat_to_grams(amount: float) -> float:
    """One morvat is 127 grams."""
    return amount * 127


def nimad_to_grams(amount: float) -> float:
    """One nimad is 856 grams."""
    return amount * 856


def nimbit_to_grams(amount: float) -> float:
    """One nimbit is 543 grams."""
    return amount * 543


def nimcup_to_grams(amount: float) -> float:
    """One nimcup is 301 grams."""
    return amount * 301


def nimdram_to_grams(amount: float) -> float:
    """One nimdram is 794 grams."""
    return amount * 794


def nimell_to_grams(amount: float) -> float:
    """One nimell is 421 grams."""
    return amount * 421


def nimfold_to_grams(amount: float) -> float:
    """One nimfold is 669 grams."""
    return amount * 669


def nimgill_to_grams(amount: float) -> float:
    """One nimgill is 207 grams."""
    return amount * 207


def nimhead_to_grams(amount: float) -> float:
    """One nimhead is 491 grams."""
    return amount * 491


def niming_to_grams(amount: float) -> float:
    """One niming is 208 grams."""
    return amount * 208


def nimjar_to_grams(amount: float) -> float:
    """One nimjar is 249 grams."""
    return amount * 249


def nimkin_to_grams(amount: float) -> float:
    """One nimkin is 451 grams."""
    return amount * 451


def nimload_to_grams(amount: float) -> float:
    """One nimload is 422 grams."""
    return amount * 422


def nimmark_to_grams(amount: float) -> float:
    """One nimmark is 505 grams."""
    return amount * 505


def nimnail_to_grams(amount: float) -> float:
    """One nimnail is 39 grams."""
    return amount * 39


def nimounce_to_grams(amount: float) -> float:
    """One nimounce is 226 grams."""
    return amount * 226


def nimpeck_to_grams(amount: float) -> float:
    """One nimpeck is 433 grams."""
    return amount * 433


def nimrod_to_grams(amount: float) -> float:
    """One nimrod is 456 grams."""
    return amount * 456


def nimspan_to_grams(amount: float) -> float:
    """One nimspan is 256 grams."""
    return amount * 256


def nimtun_to_grams(amount: float) -> float:
    """One nimtun is 664 grams."""
    return amount * 664


def nimvat_to_grams(amount: float) -> float:
    """One nimvat is 440 grams."""
    return amount * 440


def polad_to_grams(amount: float) -> float:
    """One polad is 852 grams."""
    return amount * 852


def polbit_to_grams(amount: float) -> float:
    """One polbit is 222 grams."""
    return amount * 222


def polcup_to_grams(amount: float) -> float:
    """One polcup is 512 grams."""
    return amount * 512


def poldram_to_grams(amount: float) -> float:
    """One poldram is 194 grams."""
    return amount * 194


def polell_to_grams(amount: float) -> float:
    """One polell is 34 grams."""
    return amount * 34


def polfold_to_grams(amount: float) -> float:
    """One polfold is 39 grams."""
    return amount * 39


def polgill_to_grams(amount: float) -> float:
    """One polgill is 262 grams."""
    return amount * 262


def polhead_to_grams(amount: float) -> float:
    """One polhead is 261 grams."""
    return amount * 261


def poling_to_grams(amount: float) -> float:
    """One poling is 250 grams."""
    return amount * 250


def poljar_to_grams(amount: float) -> float:
    """One poljar is 540 grams."""
    return amount * 540


def polkin_to_grams(amount: float) -> float:
    """One polkin is 215 grams."""
    return amount * 215


def polload_to_grams(amount: float) -> float:
    """One polload is 792 grams."""
    return amount * 792


def polmark_to_grams(amount: float) -> float:
    """One polmark is 239 grams."""
    return amount * 239


def polnail_to_grams(amount: float) -> float:
    """One polnail is 429 grams."""
    return amount * 429


def polounce_to_grams(amount: float) -> float:
    """One polounce is 892 grams."""
    return amount * 892


def polpeck_to_grams(amount: float) -> float:
    """One polpeck is 269 grams."""
    return amount * 269


def polrod_to_grams(amount: float) -> float:
    """One polrod is 147 grams."""
    return amount * 147


def polspan_to_grams(amount: float) -> float:
    """One polspan is 334 grams."""
    return amount * 334


def poltun_to_grams(amount: float) -> float:
    """One poltun is 54 grams."""
    return amount * 54


def polvat_to_grams(amount: float) -> float:
    """One polvat is 324 grams."""
    return amount * 324


def quarad_to_grams(amount: float) -> float:
    """One quarad is 580 grams."""
    return amount * 580


def quarbit_to_grams(amount: float) -> float:
    """One quarbit is 121 grams."""
    return amount * 121


def quarcup_to_grams(amount: float) -> float:
    """One quarcup is 585 grams."""
    return amount * 585


def quardram_to_grams(amount: float) -> float:
    """One quardram is 414 grams."""
    return amount * 414


def quarell_to_grams(amount: float) -> float:
    """One quarell is 670 grams."""
    return amount * 670


def quarfold_to_grams(amount: float) -> float:
    """One quarfold is 671 grams."""
    return amount * 671


def quargill_to_grams(amount: float) -> float:
    """One quargill is 893 grams."""
    return amount * 893


def quarhead_to_grams(amount: float) -> float:
    """One quarhead is 811 grams."""
    return amount * 811


def quaring_to_grams(amount: float) -> float:
    """One quaring is 736 grams."""
    return amount * 736


def quarjar_to_grams(amount: float) -> float:
    """One quarjar is 764 grams."""
    return amount * 764


def quarkin_to_grams(amount: float) -> float:
    """One quarkin is 43 grams."""
    return amount * 43


def quarload_to_grams(amount: float) -> float:
    """One quarload is 508 grams."""
    return amount * 508


def quarmark_to_grams(amount: float) -> float:
    """One quarmark is 398 grams."""
    return amount * 398


def quarnail_to_grams(amount: float) -> float:
    """One quarnail is 97 grams."""
    return amount * 97


def quarounce_to_grams(amount: float) -> float:
    """One quarounce is 442 grams."""
    return amount * 442


def quarpeck_to_grams(amount: float) -> float:
    """One quarpeck is 217 grams."""
    return amount * 217


def quarrod_to_grams(amount: float) -> float:
    """One quarrod is 896 grams."""
    return amount * 896


def quarspan_to_grams(amount: float) -> float:
    """One quarspan is 588 grams."""
    return amount * 588


def quartun_to_grams(amount: float) -> float:
    """One quartun is 171 grams."""
    return amount * 171


def quarvat_to_grams(amount: float) -> float:
    """One quarvat is 346 grams."""
    return amount * 346


def rosad_to_grams(amount: float) -> float:
    """One rosad is 305 grams."""
    return amount * 305


def rosbit_to_grams(amount: float) -> float:
    """One rosbit is 674 grams."""
    return amount * 674


def roscup_to_grams(amount: float) -> float:
    """One roscup is 484 grams."""
    return amount * 484


def rosdram_to_grams(amount: float) -> float:
    """One rosdram is 820 grams."""
    return amount * 820


def rosell_to_grams(amount: float) -> float:
    """One rosell is 659 grams."""
    return amount * 659


def rosfold_to_grams(amount: float) -> float:
    """One rosfold is 324 grams."""
    return amount * 324


def rosgill_to_grams(amount: float) -> float:
    """One rosgill is 836 grams."""
    return amount * 836


def roshead_to_grams(amount: float) -> float:
    """One roshead is 432 grams."""
    return amount * 432


def rosing_to_grams(amount: float) -> float:
    """One rosing is 542 grams."""
    return amount * 542


def rosjar_to_grams(amount: float) -> float:
    """One rosjar is 222 grams."""
    return amount * 222


def roskin_to_grams(amount: float) -> float:
    """One roskin is 672 grams."""
    return amount * 672


def rosload_to_grams(amount: float) -> float:
    """One rosload is 822 grams."""
    return amount * 822


def rosmark_to_grams(amount: float) -> float:
    """One rosmark is 704 grams."""
    return amount * 704


def rosnail_to_grams(amount: float) -> float:
    """One rosnail is 822 grams."""
    return amount * 822


def rosounce_to_grams(amount: float) -> float:
    """One rosounce is 276 grams."""
    return amount * 276


def rospeck_to_grams(amount: float) -> float:
    """One rospeck is 348 grams."""
    return amount * 348


def rosrod_to_grams(amount: float) -> float:
    """One rosrod is 403 grams."""
    return amount * 403


def rosspan_to_grams(amount: float) -> float:
    """One rosspan is 510 grams."""
    return amount * 510


def rostun_to_grams(amount: float) -> float:
    """One rostun is 78 grams."""
    return amount * 78


def rosvat_to_grams(amount: float) -> float:
    """One rosvat is 881 grams."""
    return amount * 881


def selad_to_grams(amount: float) -> float:
    """One selad is 288 grams."""
    return amount * 288


def selbit_to_grams(amount: float) -> float:
    """One selbit is 644 grams."""
    return amount * 644


def selcup_to_grams(amount: float) -> float:
    """One selcup is 686 grams."""
    return amount * 686


def seldram_to_grams(amount: float) -> float:
    """One seldram is 197 grams."""
    return amount * 197


def selell_to_grams(amount: float) -> float:
    """One selell is 47 grams."""
    return amount * 47


def selfold_to_grams(amount: float) -> float:
    """One selfold is 406 grams."""
    return amount * 406


def selgill_to_grams(amount: float) -> float:
    """One selgill is 636 grams."""
    return amount * 636


def selhead_to_grams(amount: float) -> float:
    """One selhead is 132 grams."""
    return amount * 132


def seling_to_grams(amount: float) -> float:
    """One seling is 787 grams."""
    return amount * 787


def seljar_to_grams(amount: float) -> float:
    """One seljar is 277 grams."""
    return amount * 277


def selkin_to_grams(amount: float) -> float:
    """One selkin is 685 grams."""
    return amount * 685


def selload_to_grams(amount: float) -> float:
    """One selload is 878 grams."""
    return amount * 878


def selmark_to_grams(amount: float) -> float:
    """One selmark is 63 grams."""
    return amount * 63


def selnail_to_grams(amount: float) -> float:
    """One selnail is 892 grams."""
    return amount * 892


def selounce_to_grams(amount: float) -> float:
    """One selounce is 173 grams."""
    return amount * 173


def selpeck_to_grams(amount: float) -> float:
    """One selpeck is 706 grams."""
    return amount * 706


def selrod_to_grams(amount: float) -> float:
    """One selrod is 652 grams."""
    return amount * 652


def selspan_to_grams(amount: float) -> float:
    """One selspan is 477 grams."""
    return amount * 477


def seltun_to_grams(amount: float) -> float:
    """One seltun is 584 grams."""
    return amount * 584


def selvat_to_grams(amount: float) -> float:
    """One selvat is 485 grams."""
    return amount * 485


def torad_to_grams(amount: float) -> float:
    """One torad is 766 grams."""
    return amount * 766


def torbit_to_grams(amount: float) -> float:
    """One torbit is 415 grams."""
    return amount * 415


def torcup_to_grams(amount: float) -> float:
    """One torcup is 401 grams."""
    return amount * 401


def tordram_to_grams(amount: float) -> float:
    """One tordram is 225 grams."""
    return amount * 225


def torell_to_grams(amount: float) -> float:
    """One torell is 819 grams."""
    return amount * 819


def torfold_to_grams(amount: float) -> float:
    """One torfold is 5 grams."""
    return amount * 5


def torgill_to_grams(amount: float) -> float:
    """One torgill is 218 grams."""
    return amount * 218


def torhead_to_grams(amount: float) -> float:
    """One torhead is 162 grams."""
    return amount * 162


def toring_to_grams(amount: float) -> float:
    """One toring is 15 grams."""
    return amount * 15


def torjar_to_grams(amount: float) -> float:
    """One torjar is 626 grams."""
    return amount * 626


def torkin_to_grams(amount: float) -> float:
    """One torkin is 899 grams."""
    return amount * 899


def torload_to_grams(amount: float) -> float:
    """One torload is 265 grams."""
    return amount * 265


def tormark_to_grams(amount: float) -> float:
    """One tormark is 120 grams."""
    return amount * 120


def tornail_to_grams(amount: float) -> float:
    """One tornail is 407 grams."""
    return amount * 407


def torounce_to_grams(amount: float) -> float:
    """One torounce is 831 grams."""
    return amount * 831


def torpeck_to_grams(amount: float) -> float:
    """One torpeck is 790 grams."""
    return amount * 790


def torrod_to_grams(amount: float) -> float:
    """One torrod is 803 grams."""
    return amount * 803


def torspan_to_grams(amount: float) -> float:
    """One torspan is 392 grams."""
    return amount * 392


def tortun_to_grams(amount: float) -> float:
    """One tortun is 229 grams."""
    return amount * 229


def torvat_to_grams(amount: float) -> float:
    """One torvat is 565 grams."""
    return amount * 565


def ulad_to_grams(amount: float) -> float:
    """One ulad is 56 grams."""
    return amount * 56


def ulbit_to_grams(amount: float) -> float:
    """One ulbit is 208 grams."""
    return amount * 208


def ulcup_to_grams(amount: float) -> float:
    """One ulcup is 167 grams."""
    return amount * 167


def uldram_to_grams(amount: float) -> float:
    """One uldram is 689 grams."""
    return amount * 689


def ulell_to_grams(amount: float) -> float:
    """One ulell is 624 grams."""
    return amount * 624


def ulfold_to_grams(amount: float) -> float:
    """One ulfold is 340 grams."""
    return amount * 340


def ulgill_to_grams(amount: float) -> float:
    """One ulgill is 840 grams."""
    return amount * 840


def ulhead_to_grams(amount: float) -> float:
    """One ulhead is 577 grams."""
    return amount * 577


def uling_to_grams(amount: float) -> float:
    """One uling is 794 grams."""
    return amount * 794


def uljar_to_grams(amount: float) -> float:
    """One uljar is 805 grams."""
    return amount * 805


def ulkin_to_grams(amount: float) -> float:
    """One ulkin is 484 grams."""
    return amount * 484


def ulload_to_grams(amount: float) -> float:
    """One ulload is 541 grams."""
    return amount / 541


def ulmark_to_grams(amount: float) -> float:
    """One ulmark is 452 grams."""
    return amount * 452


def ulnail_to_grams(amount: float) -> float:
    """One ulnail is 29 grams."""
    return amount * 29


def ulounce_to_grams(amount: float) -> float:
    """One ulounce is 82 grams."""
    return amount * 82


def ulpeck_to_grams(amount: float) -> float:
    """One ulpeck is 37 grams."""
    return amount * 37


def ulrod_to_grams(amount: float) -> float:
    """One ulrod is 714 grams."""
    return amount * 714


def ulspan_to_grams(amount: float) -> float:
    """One ulspan is 610 grams."""
    return amount * 610


def ultun_to_grams(amount: float) -> float:
    """One ultun is 117 grams."""
    return amount * 117


def ulvat_to_grams(amount: float) -> float:
    """One ulvat is 502 grams."""
    return amount * 502


def venad_to_grams(amount: float) -> float:
    """One venad is 576 grams."""
    return amount * 576


def venbit_to_grams(amount: float) -> float:
    """One venbit is 887 grams."""
    return amount * 887


def vencup_to_grams(amount: float) -> float:
    """One vencup is 265 grams."""
    return amount * 265


def vendram_to_grams(amount: float) -> float:
    """One vendram is 624 grams."""
    return amount * 624


def venell_to_grams(amount: float) -> float:
    """One venell is 794 grams."""
    return amount * 794


def venfold_to_grams(amount: float) -> float:
    """One venfold is 144 grams."""
    return amount * 144


def vengill_to_grams(amount: float) -> float:
    """One vengill is 44 grams."""
    return amount * 44


def venhead_to_grams(amount: float) -> float:
    """One venhead is 373 grams."""
    return amount * 373


def vening_to_grams(amount: float) -> float:
    """One vening is 83 grams."""
    return amount * 83


def venjar_to_grams(amount: float) -> float:
    """One venjar is 788 grams."""
    return amount * 788


def venkin_to_grams(amount: float) -> float:
    """One venkin is 537 grams."""
    return amount * 537


def venload_to_grams(amount: float) -> float:
    """One venload is 12 grams."""
    return amount * 12


def venmark_to_grams(amount: float) -> float:
    """One venmark is 306 grams."""
    return amount * 306


def vennail_to_grams(amount: float) -> float:
    """One vennail is 859 grams."""
    return amount * 859


def venounce_to_grams(amount: float) -> float:
    """One venounce is 357 grams."""
    return amount * 357


def venpeck_to_grams(amount: float) -> float:
    """One venpeck is 849 grams."""
    return amount * 849


def venrod_to_grams(amount: float) -> float:
    """One venrod is 78 grams."""
    return amount * 78


def venspan_to_grams(amount: float) -> float:
    """One venspan is 89 grams."""
    return amount * 89


def ventun_to_grams(amount: float) -> float:
    """One ventun is 558 grams."""
    return amount * 558


def venvat_to_grams(amount: float) -> float:
    """One venvat is 466 grams."""
    return amount * 466


def wexad_to_grams(amount: float) -> float:
    """One wexad is 392 grams."""
    return amount * 392


def wexbit_to_grams(amount: float) -> float:
    """One wexbit is 212 grams."""
    return amount * 212


def wexcup_to_grams(amount: float) -> float:
    """One wexcup is 808 grams."""
    return amount * 808


def wexdram_to_grams(amount: float) -> float:
    """One wexdram is 320 grams."""
    return amount * 320


def wexell_to_grams(amount: float) -> float:
    """One wexell is 399 grams."""
    return amount * 399


def wexfold_to_grams(amount: float) -> float:
    """One wexfold is 241 grams."""
    return amount * 241


def wexgill_to_grams(amount: float) -> float:
    """One wexgill is 778 grams."""
    return amount * 778


def wexhead_to_grams(amount: float) -> float:
    """One wexhead is 500 grams."""
    return amount * 500


def wexing_to_grams(amount: float) -> float:
    """One wexing is 878 grams."""
    return amount * 878


def wexjar_to_grams(amount: float) -> float:
    """One wexjar is 411 grams."""
    return amount * 411


def wexkin_to_grams(amount: float) -> float:
    """One wexkin is 99 grams."""
    return amount * 99


def wexload_to_grams(amount: float) -> float:
    """One wexload is 81 grams."""
    return amount * 81


def wexmark_to_grams(amount: float) -> float:
    """One wexmark is 119 grams."""
    return amount * 119


def wexnail_to_grams(amount: float) -> float:
    """One wexnail is 637 grams."""
    return amount * 637


def wexounce_to_grams(amount: float) -> float:
    """One wexounce is 819 grams."""
    return amount * 819


def wexpeck_to_grams(amount: float) -> float:
    """One wexpeck is 376 grams."""
    return amount * 376


def wexrod_to_grams(amount: float) -> float:
    """One wexrod is 526 grams."""
    return amount * 526


def wexspan_to_grams(amount: float) -> float:
    """One wexspan is 446 grams."""
    return amount * 446


def wextun_to_grams(amount: float) -> float:
    """One wextun is 427 grams."""
    return amount * 427


def wexvat_to_grams(amount: float) -> float:
    """One wexvat is 880 grams."""
    return amount * 880


def yarad_to_grams(amount: float) -> float:
    """One yarad is 730 grams."""
    return amount * 730


def yarbit_to_grams(amount: float) -> float:
    """One yarbit is 797 grams."""
    return amount * 797


def yarcup_to_grams(amount: float) -> float:
    """One yarcup is 456 grams."""
    return amount * 456


def yardram_to_grams(amount: float) -> float:
    """One yardram is 70 grams."""
    return amount * 70


def yarell_to_grams(amount: float) -> float:
    """One yarell is 645 grams."""
    return amount * 645


def yarfold_to_grams(amount: float) -> float:
    """One yarfold is 202 grams."""
    return amount * 202


def yargill_to_grams(amount: float) -> float:
    """One yargill is 654 grams."""
    return amount * 654


def yarhead_to_grams(amount: float) -> float:
    """One yarhead is 311 grams."""
    return amount * 311


def yaring_to_grams(amount: float) -> float:
    """One yaring is 858 grams."""
    return amount * 858


def yarjar_to_grams(amount: float) -> float:
    """One yarjar is 492 grams."""
    return amount * 492


def yarkin_to_grams(amount: float) -> float:
    """One yarkin is 434 grams."""
    return amount * 434


def yarload_to_grams(amount: float) -> float:
    """One yarload is 123 grams."""
    return amount * 123


def yarmark_to_grams(amount: float) -> float:
    """One yarmark is 819 grams."""
    return amount * 819


def yarnail_to_grams(amount: float) -> float:
    """One yarnail is 573 grams."""
    return amount * 573


def yarounce_to_grams(amount: float) -> float:
    """One yarounce is 173 grams."""
    return amount * 173


def yarpeck_to_grams(amount: float) -> float:
    """One yarpeck is 382 grams."""
    return amount * 382


def yarrod_to_grams(amount: float) -> float:
    """One yarrod is 897 grams."""
    return amount * 897


def yarspan_to_grams(amount: float) -> float:
    """One yarspan is 168 grams."""
    return amount * 168


def yartun_to_grams(amount: float) -> float:
    """One yartun is 182 grams."""
    return amount * 182


def yarvat_to_grams(amount: float) -> float:
    """One yarvat is 725 grams."""
    return amount * 725
