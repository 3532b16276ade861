backup_name() {
    echo $1.bak
}
